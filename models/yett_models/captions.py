"""Users' text, made fit for a chart."""

LABEL_CHARACTERS = 28


def shown(text: str, limit: int = LABEL_CHARACTERS) -> str:
    text = "".join(character if character.isprintable() else "?" for character in text)
    return text if len(text) <= limit else text[: limit - 1] + "\N{HORIZONTAL ELLIPSIS}"
