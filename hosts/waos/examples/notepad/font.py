"""Capitals and digits, three pixels wide and five high."""

# A glyph is five octal digits, one for each row, whose bits are its pixels.
_TABLE = """
    A25755 B65656 C34443 D65556 E74647 F74644 G34553 H55755 I72227 J11152 K55655 L44447
    M57755 N65555 O25552 P65644 Q25573 R65655 S34216 T72222 U55557 V55552 W55775 X55255
    Y55222 Z71247 075557 126227 261247 361216 455711 574616 634757 771222 875757 975716
    .00002 ,00024 -00700 !22202 :02020
"""
_GLYPHS: dict[str, str] = {glyph[0]: glyph[1:] for glyph in _TABLE.split()} | {" ": "00000"}

ADVANCE: int = 4


def pixels(text: str) -> list[tuple[int, int]]:
    """The column and row of each pixel of ink. A character with no glyph is a block."""
    return [
        (place * ADVANCE + column, row)
        for place, character in enumerate(text.upper())
        for row, bits in enumerate(_GLYPHS.get(character, "77777"))
        for column in range(3)
        if int(bits) >> (2 - column) & 1
    ]
