"""Turns documents into Markdown whose headings are the pages, slides, sheets or sections that a result will name."""
