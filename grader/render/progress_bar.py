"""Shows that a long run is getting on."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

T = TypeVar("T")


def with_progress(items: Iterable[T], count: int, label: str) -> Iterator[T]:
    """A bar on a terminal, and a line for each tenth in a log."""
    if sys.stderr.isatty():
        with click.progressbar(items, count, label, show_pos=True, file=sys.stderr) as bar:
            yield from bar
        return
    for done, item in enumerate(items, 1):
        if count >= 20 and done * 10 // count > (done - 1) * 10 // count:
            click.echo(f"{label}: {done} of {count}", err=True)
        yield item
