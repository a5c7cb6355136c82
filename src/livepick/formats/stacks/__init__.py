"""Reading light-microscope stacks, one volume at a time."""
