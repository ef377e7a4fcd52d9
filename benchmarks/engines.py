"""Time search and store on SQLite and on PostgreSQL, with the same memories, in one run."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from benchmarks import command, comparison, postgres, scale, synthetic
from benchmarks.systems import MEMWELL_FILE, MemwellSystem
from benchmarks.timing import add_turn_options, take_turns
from benchmarks.workload import Workload
from benchmarks.workspace import isolated


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("engines", __doc__, searches=False)
    parser.add_argument("--size", type=command.positive, default=100_000, help="memories (default: 100000)")
    postgres.add_option(parser, required=True)
    add_turn_options(parser)
    options = parser.parse_args(argv)
    workload, calls = Workload(options.seed), options.warm_up + options.turns
    notes = workload.notes(min(scale.ASKED_ABOUT, options.size))
    fill = partial(synthetic.fill, size=options.size, seed=options.seed)
    with (
        isolated(options.stores) as workspace,
        workspace.copy(f"synthetic-{options.size}", notes[:10], fill) as folder,
        postgres.copied(folder / MEMWELL_FILE, options.postgres) as url,
        closing(MemwellSystem(folder, {})) as on_sqlite,
        closing(MemwellSystem(folder, {}, url)) as on_postgres,
    ):
        systems = {"SQLite": on_sqlite, "PostgreSQL": on_postgres}
        searches = take_turns(systems, workload.queries(calls, notes), MemwellSystem.search, options.warm_up)
        stores = take_turns(systems, workload.notes(calls, stream="store"), MemwellSystem.store, options.warm_up)
    figures = {name: searches[name].figures("search") | stores[name].figures("store") for name in systems}
    plan = command.plan(options, "size", "turns", "warm_up", "seed")
    comparison.report(figures, plan, as_json=options.json, note=scale.NOTE)


if __name__ == "__main__":
    command.run(main)
