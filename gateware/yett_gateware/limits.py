"""The check that every engine's capacity makes of its own fields."""


def check_ranges(capacity: object, *ranges: tuple[str, int, int]) -> None:
    """Each range is a field's name, its least value and its greatest."""
    for name, low, high in ranges:
        if not low <= getattr(capacity, name) <= high:
            raise ValueError(f"{name} must lie between {low} and {high}")
