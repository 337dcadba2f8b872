"""Reading and writing what users open and save."""
