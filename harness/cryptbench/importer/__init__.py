"""From measurements made elsewhere to a results folder."""
