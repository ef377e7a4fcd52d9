"""Finding what needs tidying: duplicates to merge, and cases that a person must decide."""
