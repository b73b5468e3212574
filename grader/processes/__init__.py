"""Starting, limiting and stopping the processes that run student code."""
