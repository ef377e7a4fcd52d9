"""Commands in their other spellings, and files that are read or changed through the shell."""

import json

import pytest

from tests.support.agent import Client, git, write

NOTE = "Ask the release team first."


@pytest.fixture
def outcomes(project):
    def outcome(line, folder):
        answer = Client(project / folder).run(line.replace("ROOT", project.as_posix()))
        assert not answer or NOTE in str(answer)
        return "held" if "permissionDecision" in answer else "shown" if answer else "silent"

    def check(folder="", **lines):
        expected = {line.strip(): result for result, text in lines.items() for line in text.strip().split("\n")}
        assert {line: outcome(line.replace("⏎", "\n"), folder) for line in expected} == expected

    return check


@pytest.mark.parametrize("trigger", ["scripts/publish*", "./scripts/publish", "bash scripts/publish*"])
def test_a_script_is_known_however_it_is_started(project, remember, outcomes, trigger):
    write(project / "scripts" / "publish", "")
    scripts = {"release": "npm run build && npm run ship", "ship": "sh scripts/publish", "build": "npm run build"}
    write(project / "package.json", json.dumps({"scripts": scripts}))
    remember(NOTE, trigger=trigger, hold=True)
    outcomes(
        held=r"""
            ./scripts/publish
            sh scripts/publish --now
            /bin/bash -euo pipefail ./scripts/publish
            'ROOT/scripts/publish' 2>&1 | tail
            "$REPO/scripts/publish"
            cd scripts && ./publish
            cd scripts; bash publish
            (cd api && ../scripts/publish)
            env -i X=1 ./scripts/publish
            sudo -u deploy -E time -p scripts/publish
            timeout 60 nice -n 5 ./scripts/publish>log
            bash -lc 'cd scripts && ./publish'
            sh -c "make⏎./scripts/publish"
            echo "It said $(./scripts/publish)"
            . scripts/publish
            uv run --with rich scripts/publish
            & .\scripts\publish
            npm run release
            cd api && pnpm ship
        """,
        silent=r"""
            echo scripts/publish
            echo "run ./scripts/publish; sh scripts/publish"
            echo '$(./scripts/publish)'
            cat scripts/publish
            sudo cat ./scripts/publish
            bash -c 'echo ./scripts/publish'
            bash -n scripts/publish
            command -v scripts/publish
            git commit -m "$(cat <<EOF⏎./scripts/publish⏎EOF⏎)"
            chmod +x scripts/publish
            sh other.sh scripts/publish
            vendor/scripts/publish
            (cd scripts; ls); ./publish
            npm run build
        """,
    )
    outcomes("scripts", held="./publish", silent="publish")


@pytest.mark.parametrize(
    ("trigger", "held", "silent"),
    [
        (
            "prisma migrate*",
            "npx -y prisma@latest migrate\npnpm exec prisma migrate\nyarn prisma migrate",
            "npx prisma",
        ),
        ("pytest*", "python3.12 -m pytest\nuv run pytest\npoetry run python -m pytest", "pip install pytest"),
        (
            "python manage.py migrate",
            "python3 manage.py migrate\n./manage.py migrate a",
            "python -c 'manage.py migrate'",
        ),
        ("scripts/ship.py*", "python -m scripts.ship\n.venv/bin/python -u scripts/ship.py", "ruff scripts/ship.py"),
        ("npm run deploy", "npm run-script deploy\nnpm --prefix web run -s deploy", "npm run dev\npnpm run deploy"),
        ("npm test", "npm run test", "npm install test"),
        ("npx *", "npx tsc", "ls"),
        ("git push*", "git 'push'\nsudo -n git -C a push\neval git push", "git log --grep 'git push'"),
    ],
)
def test_runners_are_seen_through(remember, outcomes, trigger, held, silent):
    remember(NOTE, trigger=trigger, hold=True)
    outcomes(held=held, silent=silent)


def test_a_word_anywhere_does_not_hold_a_line_that_only_looks(remember, outcomes):
    remember(NOTE, trigger="*DROP TABLE*", hold=True)
    outcomes(held="echo 'DROP TABLE a' | psql", shown="echo DROP TABLE\ngrep -r 'DROP TABLE' . 2>/dev/null | head")


def test_reading_a_file_shows_its_note_and_changing_it_is_held(project, remember, outcomes):
    remember(NOTE, files=["api/refunds.py"], hold=True)
    outcomes(
        shown=r"""
            cat api/refunds.py
            sed -n '1,20p' ./api/refunds.py
            head -n 5 "ROOT/api/refunds.py" > /dev/null
            cd api && tail refunds.py 2>&1
            grep -n -A 3 LIMIT api/orders.py api/refunds.py
            grep -ie LIMIT api/refunds.py
            rg -e LIMIT api/*.py
            awk -F , '{print $1}' api/refunds.py
            wc -l <api/refunds.py
            cp api/refunds.py copy.py
            git -C api diff refunds.py
            git show HEAD:api/refunds.py
            Get-Content -Path api\refunds.py -Tail 5
            Select-String -Pattern LIMIT -Path .\api\refunds.py
        """,
        held=r"""
            sed -i 's/5/6/' api/refunds.py
            sed -i '' -e 's/5/6/' api/refunds.py
            sed -Ei.bak 's/5/6/' api/refunds.py
            perl -pi -e 's/5/6/' api/refunds.py
            echo x>>api/refunds.py
            make &> api/refunds.py
            cat <<'EOF' > api/refunds.py⏎LIMIT = 1⏎EOF
            echo x | sudo tee -a api/refunds.py
            bash -c "echo x > api/refunds.py"
            rm -f api/ref*
            rm -rf api
            mv api/refunds.py old.py
            git mv api server
            git checkout -- api/refunds.py
            cp new/refunds.py api/
            Set-Content api\refunds.py -Value 'x'
            'x' | Out-File -Encoding utf8 -FilePath api/refunds.py
            Remove-Item "api\refunds.py"
        """,
        silent="""
            echo api/refunds.py
            echo "a > api/refunds.py"
            grep api/refunds.py api/orders.py
            cat *.py
            cat <<EOF⏎rm api/refunds.py⏎EOF
            git commit -m 'rm api/refunds.py'
            mv notes.txt api
            Add-Content notes.txt api/refunds.py
        """,
    )
    git(project, "mv", "api/refunds.py", "money.py")
    outcomes(shown="cat money.py", held="echo >> money.py")
