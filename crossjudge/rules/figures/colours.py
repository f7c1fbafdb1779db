"""Contrast, as WCAG 2.1 defines it."""

from crossjudge.state.figures import Colour


def contrast(colour: Colour, alpha: float, behind: Colour) -> float:
    """From 1 to 21, for a colour painted over another."""
    red, green, blue = (alpha * a + (1 - alpha) * b for a, b in zip(colour, behind, strict=True))
    darker, lighter = sorted((_luminance((red, green, blue)), _luminance(behind)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    red, green, blue = (
        value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in colour
    )
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
