"""Well-known languages, frameworks, databases and services, by the job that they do.

Two tools of one kind are alternatives, which is how "We moved to MySQL" is seen to bear on "We use Postgres".
"""

from functools import cache
from typing import NamedTuple

# A name with a star is also an ordinary word, and counts only as it is spelt here. After `=` come other spellings.
_BY_KIND = {
    "language": """Python JavaScript TypeScript Java Kotlin Scala Rust* Golang Ruby* PHP Perl Elixir Erlang Haskell
        Clojure Swift* Dart* Lua Zig OCaml""",
    "runtime": "Node.js=nodejs=Node* Deno Bun*",
    "database": """PostgreSQL=Postgres MySQL MariaDB SQLite MongoDB=Mongo DynamoDB Cassandra CockroachDB Oracle*
        MSSQL Firestore Spanner* CouchDB Neo4j Supabase Aurora*""",
    "warehouse": "BigQuery Snowflake* Redshift ClickHouse DuckDB Databricks",
    "cache": "Redis Memcached Valkey",
    "search engine": "Elasticsearch OpenSearch Solr Meilisearch Typesense Algolia",
    "message broker": "Kafka RabbitMQ NATS SQS Pulsar* Kinesis ActiveMQ",
    "job queue": "Celery* Sidekiq BullMQ Dramatiq Temporal* Airflow* Dagster Prefect*",
    "front end": "React*=React.js=reactjs Vue=Vue.js=vuejs Angular* Svelte Preact SolidJS jQuery htmx",
    "site framework": "Next.js=nextjs Nuxt SvelteKit Remix* Astro* Gatsby Hugo* Jekyll",
    "web framework": "Django Flask* FastAPI Rails* Laravel Symfony Express* Fastify NestJS Hono Spring* Phoenix*",
    "app framework": "Flutter* Electron* Tauri SwiftUI Xamarin",
    "game engine": "Unity* Unreal* Godot",
    "styling": "Tailwind Bootstrap* Sass",
    "state": "Redux Zustand MobX",
    "orm": "Prisma SQLAlchemy Drizzle* Sequelize TypeORM Hibernate* Kysely",
    "api style": "GraphQL gRPC tRPC REST* SOAP*",
    "bundler": "Webpack Vite esbuild Rollup* Turbopack",
    "build system": "Gradle Maven Bazel CMake",
    "js packages": "npm pnpm Yarn*",
    "python packages": "pip* Poetry* Pipenv Conda",
    "test runner": "Jest* Vitest Mocha* pytest unittest JUnit RSpec",
    "browser tests": "Playwright Cypress* Selenium Puppeteer",
    "linter": "ESLint Prettier* Biome* Ruff Flake8 Pylint",
    "type checker": "mypy Pyright",
    "ci": "Jenkins CircleCI Buildkite TeamCity Travis*",
    "code host": "GitHub GitLab Bitbucket",
    "version control": "Git Subversion Mercurial* Perforce",
    "containers": "Docker Podman",
    "orchestrator": "Kubernetes=k8s Nomad* ECS",
    "provisioning": "Terraform OpenTofu Pulumi CloudFormation Ansible",
    "cloud": "AWS GCP Azure Heroku Vercel Netlify DigitalOcean Hetzner",
    "cdn": "Cloudflare CloudFront Fastly Akamai",
    "web server": "nginx Caddy* Traefik HAProxy Envoy*",
    "monitoring": "Datadog Prometheus Grafana Splunk Honeycomb*",
    "error tracking": "Sentry* Bugsnag Rollbar Crashlytics",
    "paging": "PagerDuty Opsgenie",
    "tracker": "Jira Linear* Asana Trello",
    "wiki": "Confluence* Notion*",
    "chat": "Slack* Discord* Mattermost",
    "payments": "Stripe* PayPal Adyen Braintree",
    "mail": "SendGrid Mailgun Postmark* SES",
    "identity": "Auth0 Okta Keycloak Cognito",
    "machine learning": "PyTorch TensorFlow JAX",
    "data frames": "pandas Polars",
    "operating system": "Linux macOS Ubuntu Debian Alpine*",
}


class Tool(NamedTuple):
    name: str
    kind: str


def tool_named(word: str) -> Tool | None:
    known = _spellings()
    return known.get(f"{word}*") or known.get(word.lower())


@cache
def ordinary_words() -> frozenset[str]:
    """In lower case, the names that must not be taken for a tool unless they are spelt as one."""
    return frozenset(spelling[:-1].lower() for spelling in _spellings() if spelling.endswith("*"))


@cache
def _spellings() -> dict[str, Tool]:
    spellings = {}
    for kind, names in _BY_KIND.items():
        for entry in names.split():
            tool = Tool(entry.partition("=")[0].rstrip("*"), kind)
            for spelling in entry.split("="):
                spellings[spelling if spelling.endswith("*") else spelling.lower()] = tool
    return spellings
