"""Words that say what kind of number stands beside them."""


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


CURRENCY_SIGNS = "$€£¥₹₩₽¢"
CURRENCY_CODES = vocabulary("usd eur gbp jpy chf cad aud inr cny sek nok dkk pln brl rs")
SUFFIX_POWERS = {"k": 3, "K": 3, "M": 6, "mn": 6, "B": 9, "bn": 9, "T": 12, "tn": 12}
WORD_POWERS = {
    **dict.fromkeys(("thousand", "tausend"), 3),
    **dict.fromkeys(("million", "millions", "millionen", "millones", "mio", "mn"), 6),
    **dict.fromkeys(("billion", "milliarden", "milliards", "mrd", "bn"), 9),
    "hundred": 2,
    "lakh": 5,
    "crore": 7,
    "trillion": 12,
}
PERCENT_WORDS = vocabulary("percent percentage pct pp ppt pts pt point points prozent")
MEASURES = CURRENCY_CODES | vocabulary(
    """ns us µs μs ms s sec secs second seconds millisecond milliseconds microsecond microseconds
    nanosecond nanoseconds min mins minute minutes h hr hrs hour hours day days week weeks month
    months year years yr yrs kb mb gb tb pb kib mib gib tib kilobytes megabytes gigabytes terabytes
    bps kbps mbps gbps kbit mbit gbit hz khz mhz ghz fps qps rps tps rpm bpm iops flops gflops
    tflops nm µm μm um mm cm m km ft mi inch inches foot feet mile miles metre metres meter meters
    kilometres kilometers centimetres centimeters millimetres millimeters ha hectares acres µg μg
    mg g kg lb lbs oz gram grams kilograms tonnes tons pounds ml l litre litres liter liters
    gallons w kw mw gw wh kwh mwh gwh watt watts j kj mj joules kcal calories v mv kv volts ma mah
    amps pa kpa hpa mpa psi mmhg db dbm ppm ppb mol mmol mph kph knots deg degree degrees celsius
    fahrenheit kelvin dollar dollars euro euros cent cents x times fold"""
)
