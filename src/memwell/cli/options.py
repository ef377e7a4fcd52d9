"""Options that several commands share."""

from typing import Annotated

from cyclopts import Parameter

from memwell import records

Db = Annotated[str | None, Parameter(help="The database file, or a PostgreSQL URL. Default: from the settings.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON.")]
Title = Annotated[str | None, Parameter(help="A short name.")]
Tags = Annotated[list[str] | None, Parameter(name="--tag", help="A tag; repeat it for several.")]
DocumentType = Annotated[str | None, Parameter(name="--type", help="Such as decision, incident or convention.")]
Id = Annotated[str, Parameter(help="The memory's id, or its first 8 characters.")]
Expires = Annotated[str | None, Parameter(help="The ISO date or instant after which searches leave it out.")]
Limit = Annotated[int, Parameter(alias="-n", help="The most to show, up to 100.")]
Offset = Annotated[int, Parameter(help="How many to skip.")]
AsOf = Annotated[str | None, Parameter(help="Show what was valid at this ISO date or instant.")]

NewScope = Annotated[records.Scope | None, Parameter(help="Where it holds. Default: this project, else global.")]
NewNamespace = Annotated[str | None, Parameter(help="Default: this project's.")]
OnlyScope = Annotated[records.Scope | None, Parameter(help="Only this scope.")]
OnlyNamespace = Annotated[str | None, Parameter(help="Only this namespace.")]
