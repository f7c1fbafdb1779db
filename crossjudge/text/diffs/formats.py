"""Telling source from true binaries. In doubt a file is source, so that it gets read."""

import re

from crossjudge.text.diffs.narrow import decode_narrow
from crossjudge.text.encoding import split_lines, wide_encoding

_BINARY_EXTENSIONS = re.compile(
    r"png|jpe?g|gif|bmp|ico|icns|cur|tiff?|webp|avif|heic|psd|xcf|tga|dds|exr"
    r"|zip|t?gz|bz2|xz|zst|lz4|lzma|br|7z|rar|tar|jar|war|aar|apk|ipa|whl|egg|gem|nupkg"
    r"|deb|rpm|dmg|iso|img|cab|msi|ttf|ttc|otf|woff2?|eot"
    r"|mp[34]|m4[av]|aac|wav|flac|og[gv]|opus|midi?|mov|avi|mkv|webm|wm[av]|flv"
    r"|pdf|docx?|xlsx?|pptx?|od[pst]|epub"
    r"|bin|exe|dll|so|dylib|[ao]|lib|pdb|class|dex|py[cod]|wasm|mo|ds_store"
    r"|db|sqlite3?|parquet|avro|orc|arrow|feather|np[yz]|pkl|pickle|h5|hdf5|pt|onnx|safetensors"
    r"|gguf|tflite|der|p12|pfx|jks|keystore|glb|fbx|blend"
)
_SOURCE_EXTENSIONS = re.compile(
    r"py[iw]?|[cm]?[jt]s|[jt]sx|vue|svelte|rb|php|phtml|p[lm]|lua|r|jl|tcl|go|rs|zig|swift|dart"
    r"|[ch]|cc|[ch]pp|cxx|mm?|cs|fs|vbs?|java|kts?|scala|groovy|gradle|clj|exs?|erl|hs|ml"
    r"|(?:ba|z|k|fi)?sh|ps[dm]?1|bat|cmd|sql|tf|mk|cmake|makefile|dockerfile|gemfile|rakefile"
    r"|html?|s?css|svg|xml|json|ya?ml|toml|ini|cfg|conf|md|rst|txt"
)
_CONTROLS = bytes([*range(1, 8), *range(14, 27), *range(28, 32), 127])
# Compressed data is one tenth control bytes; text has next to none.
_MOST_CONTROLS_IN_TEXT = 0.03
_ASCII_RUN = re.compile(rb"[\t\n\r -~]{24,}")
_ASCII_TEXT = re.compile(rb"[\t\n\r -~]++")
_LONGEST_MAGIC = 16
_WIDE_CONTROL = re.compile("[\x00-\x07\x0e-\x1a]")
# Git looks this far for a NUL.
_GIT_SAMPLE = 8000


def is_binary_format(path: str) -> bool:
    """Goes by the name alone, for diffs that do not hold the content."""
    return "." in path.rpartition("/")[2] and bool(_BINARY_EXTENSIONS.fullmatch(_extension(path)))


def is_true_binary(path: str, data: bytes) -> bool:
    """Goes by the whole content: neither a name nor a magic number makes source binary."""
    if b"\0" not in data[:_GIT_SAMPLE] or wide_text(data) is not None:
        return False
    if data.startswith(b"#!") or _SOURCE_EXTENSIONS.fullmatch(_extension(path)):
        return False
    if b"\n" in data[_LONGEST_MAGIC:] and _ASCII_TEXT.fullmatch(data, _LONGEST_MAGIC):
        return False
    nuls = data.count(0)
    controls = len(data) - len(data.translate(None, _CONTROLS))
    if nuls + controls <= _MOST_CONTROLS_IN_TEXT * len(data):
        return False
    if controls or nuls == len(data):
        return True
    # Text padded with NULs is still text, unless its format pads, as tar does.
    return nuls > 1 and is_binary_format(path)


def wide_text(data: bytes) -> str | None:
    """The text, if the bytes are UTF-16 or UTF-32 throughout and do not merely start so."""
    codec = wide_encoding(data)
    if codec is None or b"\0" not in data[:_GIT_SAMPLE]:
        return None
    # Decoding would turn plain code behind a byte order mark into ideographs.
    if any(run.count(b" ") + run.count(b"\n") > 1 for run in _ASCII_RUN.findall(data)):
        return None
    try:
        text = data.decode(codec)
    except UnicodeDecodeError:
        return None
    stray = len(_WIDE_CONTROL.findall(text))
    return text if stray <= _MOST_CONTROLS_IN_TEXT * len(text) else None


def source_lines(data: bytes) -> list[str]:
    """A file's lines, numbered as in a captured diff."""
    text = wide_text(data)
    return split_lines(decode_narrow(data) if text is None else text)


def _extension(path: str) -> str:
    """The whole name, if it has no dot."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()
