"""What keeps causing an emotion: the reasons in a result, grouped by meaning."""

from m3hg.themes.finding import find_themes

__all__ = ["find_themes"]
