"""Reads the data and the axis labels out of a matplotlib figure that a function returned."""

import sys
from typing import Any

import numpy as np


def is_drawing(value: Any) -> bool:
    artists = sys.modules.get("matplotlib.artist")
    return artists is not None and isinstance(value, artists.Artist)


def contents(drawing: Any) -> dict[str, Any]:
    """Of a figure, or of one of its axes. A colour bar is not counted."""
    panels = drawing.axes if isinstance(drawing.axes, list) else [drawing.axes]
    return {"axes": [_panel(each) for each in panels if each and not hasattr(each, "_colorbar")]}


def _panel(axes: Any) -> dict[str, Any]:
    from matplotlib.collections import PathCollection
    from matplotlib.contour import ContourSet

    shown = [each for each in (*axes.lines, *axes.collections) if each.get_visible()]
    series = [each.get_xydata() for each in shown if each in axes.lines]
    series += [each.get_offsets() for each in shown if isinstance(each, PathCollection)]
    contours = [
        np.concatenate([np.empty((0, 2)), *(path.vertices for path in each.get_paths())])
        for each in shown
        if isinstance(each, ContourSet)
    ]
    return {
        "x_label": axes.get_xlabel() or axes.figure.get_supxlabel(),
        "y_label": axes.get_ylabel() or axes.figure.get_supylabel(),
        "series": series,
        "contours": contours,
    }
