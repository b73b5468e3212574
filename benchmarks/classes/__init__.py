"""Times `grade class` beside pytest and nbgrader."""
