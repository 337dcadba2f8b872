"""The examples and the icon that ship with the editor."""
