"""The words that give a rule its structure. Each entry lists phrases between commas."""

from fractions import Fraction


def phrases(listed: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listed.split(",") if phrase.strip()]


ROLES = {
    "must": """must, shall, should, ought to, has to, have to, needs to, need to, is required to, are required to,
        is obliged to, are obliged to""",
    "needs": "requires, require, needs, need, is required, are required, is needed, are needed, is mandatory",
    "may": """may, can, is allowed to, are allowed to, is permitted to, are permitted to, is allowed, are allowed,
        is permitted, are permitted, is permissible""",
    "banned": """is prohibited, are prohibited, is forbidden, are forbidden, is not allowed, are not allowed,
        is not permitted, are not permitted, is prohibited from, are prohibited from, is not allowed to,
        are not allowed to, is not permitted to, are not permitted to, is forbidden to, are forbidden to,
        is not possible, ceases to, cease to, is never allowed, are never allowed, is banned, are banned, is off limits,
        are off limits, is disallowed, are disallowed""",
    "excused": """need not, is not required to, are not required to, shall not be required to, does not have to,
        do not have to, does not need to, do not need to, does not require, do not require, does not need,
        do not need, is not subject to, are not subject to, is exempt from, are exempt from""",
    "exempt": "shall not apply, does not apply, do not apply, ceases to apply, is not required, are not required",
    "is": "is, are, was, were, has, have, had, does, do, did, will",
    "if": """if, when, where, whenever, once, in the case of, in the event of, in the event that,
        to the extent that, to the extent, with regard to, in cases where""",
    "only if": """only if, only when, only where, only after, only once, only upon, provided that, so long as,
        as long as, on condition that""",
    "iff": "if and only if, when and only when",
    "unless": """unless, except, except if, except when, except where, except for, except in, other than, excluding,
        with the exception of, save where, save for, apart from, aside from, barring, all but,
        everyone but, anyone but""",
    "otherwise": "otherwise, else",
    "then": "then, in which case",
    "aside": """including, such as, i.e., in order to, so that, in lieu of, in place of, instead of, rather than,
        without prejudice to, notwithstanding, to comply with, to avoid""",
    # What these open neither asks nor excuses anything.
    "idle": """including if, including when, including where, especially if, especially when, especially where,
        particularly if, particularly when, particularly where, not least when, not just when, not only when,
        even where, even if, even when, even though, regardless of, irrespective of, whether or not, with or without,
        without regard to, for example, for instance, e.g., for safety reasons, for security reasons,
        for the purposes of this, for purposes of this, for the purpose of this""",
    "cites": """as provided in, as provided under, as provided by, as defined in, as described in, as required by,
        as required under, as set forth in, as specified in, as referred to in, referred to in, set forth in,
        set out in, laid down in, described in, specified in, provided for in, pursuant to, required by,
        required under, for purposes of, listed in""",
    "not": """not, no, never, neither, none, nobody, no one, nothing, without, fails to, fail to, failed to,
        refrain from, avoid, lacks, lack, unable to, no longer, avoids, avoided, refrains from, refrained from, lacked,
        forgot to, neglected to""",
    "ambiguous": """need only, needs only, and then, yet, ever, respectively, as is, as are, as does, for as long as,
        vice versa, give or take, the former, the latter, likewise, conversely, optionally, counting, not always,
        not necessarily, means that, means the, means a, means an, implies, alternatively, except that, save that,
        as do, as if, as though, because, in case""",
    "only": "only, solely, exclusively",
    "and": "and, but, as well as, and also, and in any event, and in any case, but in any event, but in any case",
    "or": "or, nor, and / or",
    "after": "after, following, since, later than",
    "before": "before, prior to, preceding, in advance of, ahead of, earlier than, in advance, sooner than",
    "until": "until",
    "least": "the lesser of, the lower of, the smaller of, the earlier of",
    "most": "the greater of, the higher of, the larger of, the later of",
    "whichever least": """whichever is less, whichever is lower, whichever is smaller, whichever is earlier,
        whichever comes first, whichever occurs first, whichever is sooner, whichever is shorter""",
    "whichever most": """whichever is greater, whichever is higher, whichever is larger, whichever is later,
        whichever is more, whichever is longer""",
    "per": "per, for each, for every, times the number of, multiplied by",
    "that": "that, which, who, whose, whom",
    "link": """of, to, for, in, on, at, by, from, with, into, about, through, via, as, upon, against, during, between,
        among, across, toward, towards, concerning, regarding, throughout, outside, inside, based on, subject to,
        in accordance with, according to, in connection with, with respect to, in respect of, pertaining to,
        relating to, in response to, on behalf of, using""",
    "the": "a, an, the, any, each, every, all, its, their, his, her, your, our, this, these, those, such, some",
    "filler": """be, been, being, having, it, they, them, he, she, you, we, there, also, however, still, always,
        already, thereof, itself, either, both, please, in addition, therefore, in total, in all, so, just, at the same
        time, at a time, at once, at any time, at all times, simultaneously, make sure, ensure, be sure, in such cases,
        in that case, in this case, in general, in particular, similarly, finally, s, whether, given,
        years old, of age, strictly, additionally, at all, us, anything, anywhere, themselves,
        under any circumstances""",
}
MODALS = ("must", "may", "needs", "banned", "excused", "exempt")
CONDITIONS = ("if", "only if", "iff", "unless")
DENIALS = phrases("not, never, no longer, refrain from, avoid, unable to")  # of a whole duty

COMPARISONS = {
    "<=": """at most, up to, up to and including, within, at the most, on or before, at or before, at or prior to, on or
        prior to, at or below, at or under, less than or equal to, no later than, not later than, at the latest, by no
        later than, < =, ≤""",
    "<": """<, less than, fewer than, under, below, lower than, smaller than, shorter than, younger than, cheaper than,
        lighter than, slower than, colder than, closer than""",
    ">=": """at least, on or after, at or after, at or above, greater than or equal to, no earlier than,
        not earlier than, no sooner than, at the earliest, reach, reaches, hits, > =, ≥""",
    ">": """>, more than, greater than, over, above, exceed, exceeds, exceeding, exceeded, in excess of, beyond, longer
        than, higher than, larger than, older than, bigger than, heavier than, faster than, taller than, wider than,
        deeper than, hotter than, warmer than, further than, farther than, surpass, surpasses, in excess,
        outnumber, outnumbers""",
    "==": "exactly, equal to, equal, equals, the same as, identical to, match, matches, precisely",
    "!=": "different from, differ from, differs from, vary from, varies from",
}
# These may stand some words before their number.
LIMITS = {
    "<=": "maximum, max, limited to, limit, capped at, cap, restricted to",
    ">=": "minimum, min",
}
TRAILING = {
    "<=": """or less, or fewer, or under, or below, or lower, or younger, or shorter, or earlier, or smaller,
        or lighter, or colder, and under, and below""",
    ">=": """or more, or greater, or over, or above, or higher, or older, or longer, or better, or later, and over,
        or larger, or heavier, or taller, or warmer, and above, and older, and up, +""",
}

# name: what it measures, its size in the smallest unit that converts exactly, its spellings
UNITS: dict[str, tuple[str, int | Fraction, str]] = {
    "millisecond": ("clock", Fraction(1, 1000), "millisecond, milliseconds, ms"),
    "second": ("clock", 1, "seconds, sec, secs"),
    "minute": ("clock", 60, "minute, minutes, mins"),
    "hour": ("clock", 3600, "hour, hours, hrs"),
    "day": ("clock", 86400, "day, days, calendar day, calendar days, consecutive days"),
    "week": ("clock", 604800, "week, weeks"),
    "business day": ("business", 1, "business day, business days, working day, working days"),
    "month": ("months", 1, "month, months, calendar month, calendar months"),
    "year": ("months", 12, "year, years, calendar year, calendar years, years old, years of age"),
    "cent": ("dollars", 1, "cent, cents"),
    "dollar": ("dollars", 100, "dollar, dollars, usd, $, us dollars"),
    "euro": ("euros", 1, "euro, euros, eur, €"),
    "pound": ("pounds", 1, "pound, pounds, gbp, £, lb, lbs"),
    "percent": ("percent", 1, "percent, per cent, %, percentage, pct"),
    "basis point": ("percent", Fraction(1, 100), "basis point, basis points, bps"),
    "fraction": ("percent", 100, ""),
    "gram": ("grams", 1, "gram, grams"),
    "milligram": ("grams", Fraction(1, 1000), "milligram, milligrams, mg"),
    "kilogram": ("grams", 1000, "kilogram, kilograms, kg"),
    "tonne": ("grams", 10**6, "tonne, tonnes, metric ton, metric tons"),
    "millimetre": ("metres", Fraction(1, 10), "millimetres, millimeters, mm"),
    "centimetre": ("metres", 1, "centimetres, centimeters, cm"),
    "metre": ("metres", 100, "metre, metres, meter, meters"),
    "kilometre": ("metres", 100_000, "kilometres, kilometers, km"),
    "inch": ("inches", 1, "inch, inches"),
    "foot": ("inches", 12, "foot, feet, ft"),
    "millilitre": ("litres", 1, "millilitres, milliliters, ml"),
    "litre": ("litres", 1000, "litre, litres, liter, liters"),
    "km/h": ("km/h", 1, "km / h, kph, kilometres per hour, kilometers per hour"),
    "mph": ("mph", 1, "mph, miles per hour"),
    "mile": ("miles", 1, "mile, miles"),
    "byte": ("bytes", 1, "byte, bytes"),
    "kibibyte": ("bytes", 2**10, "kib"),
    "mebibyte": ("bytes", 2**20, "mib"),
    "gibibyte": ("bytes", 2**30, "gib"),
    "kilobyte": ("kilobytes", 1, "kilobytes, kb"),  # 1,000 or 1,024: they do not convert
    "megabyte": ("megabytes", 1, "megabytes, mb"),
    "gigabyte": ("gigabytes", 1, "gigabytes, gb"),
}
TIMES = ("clock", "business", "months")
MONEY = ("dollars", "euros")

_SMALL = """zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen, fourteen,
    fifteen, sixteen, seventeen, eighteen, nineteen"""
_TENS = "twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety"
NUMBERS = {word: n for n, word in enumerate(phrases(_SMALL))} | {w: 20 + 10 * n for n, w in enumerate(phrases(_TENS))}
SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9, "dozen": 12, "k": 1000, "bn": 10**9}
ORDINALS = {
    word: n
    for n, word in enumerate(phrases("first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth"), 1)
}
MONTHS = phrases("january, february, march, april, may, june, july, august, september, october, november, december")
WEEKDAYS = phrases("sunday, monday, tuesday, wednesday, thursday, friday, saturday")  # as CEL numbers them
