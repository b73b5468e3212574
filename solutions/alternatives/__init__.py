"""Other right answers, built differently on purpose. `TASK__STYLE` is an answer to TASK."""
