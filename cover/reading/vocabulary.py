"""What the reader knows of words that carry meaning."""

from jevctl.cover.reading.grammar import phrases

# Matters of degree or value. Adverbs count too, but for the plain ones below.
VAGUE = phrases("""
    reasonable, unreasonable, appropriate, inappropriate, adequate, inadequate, sufficient, insufficient, enough,
    necessary, unnecessary, proportionate, disproportionate, suitable, proper, improper, material, significant,
    substantial, substantive, serious, severe, minor, major, excessive, undue, due care, due diligence, good faith,
    good, bad, best, better, poor, fair, unfair, clear, unclear, conspicuous, prominent, plain, simple, easy, concise,
    brief, short, large, small, big, prompt, timely, immediate, urgent, soon, delay, as soon as possible, practicable,
    feasible, possible, likely, unlikely, effective manner, relevant, meaningful, accurate, correct, truthful, honest,
    misleading, deceptive, abusive, offensive, harmful, safe, unsafe, secure manner, suspicious, unusual, exceptional,
    extenuating, legitimate, justified, justifiable, genuine, essential, important, critical, polite, courteous,
    respectful, rude, friendly, helpful, professional, empathetic, tone, manner, style, quality, satisfactory,
    acceptable, understandable, intelligible, comprehensible, legible, transparent, robust, thorough, comprehensive,
    detailed, similar, comparable, equivalent, apparent, obvious, competence, qualified, objective, subjective,
    impartial, clerical, approximately, roughly, around, many, few, several, frequent, often, too, very, engaging,
    creative, funny, interesting, compelling, persuasive, sensitive, risky, modest, discretion, reason to believe,
    likelihood, satisfaction, unjustified, unfounded, judgment, effort, efforts, convincing, sincere,
    plausible, realistic, sympathetic, trivial, complex, angry, upset
""")
PLAIN_ADVERBS = phrases("""
    orally, electronically, initially, previously, separately, fully, partially, directly, indirectly, automatically,
    allegedly, actually, originally, subsequently, provisionally, regularly, jointly, individually, manually,
    physically, successfully, entirely, completely, currently, newly, publicly, explicitly, expressly, specifically,
    affirmatively, temporarily, permanently, apply, comply, supply, reply, family, early, assembly, anomaly, rely, july,
    italy, fly, elderly
""")
FREQUENCIES = phrases("hourly, daily, weekly, monthly, quarterly, yearly, annually")
# They change what is counted, or how often, so a rule that holds one is never read past it.
WEIGHTY = FREQUENCIES + phrases("""
    average, median, half, double, twice, times, plus, minus, than, whichever, same, different, difference, another,
    weekend, weekends, holiday, holidays, emergency, might, could, would, perhaps, used to, overseas, indoors,
    outdoors, weekdays, afterwards, negative
""")

# Who acts, or is acted for. To name one does not narrow a rule.
CLAIMANTS = phrases("user, users, customer, customers, consumer, consumers, applicant, applicants, client, clients")
OFFICIALS = phrases("""
    consumer, consumers, financial institution, financial institutions, institution, institutions, creditor, creditors,
    provider, providers, deployer, deployers, commission, member state, member states, union, authority, authorities,
    competent authority, competent authorities, national competent authority, national competent authorities,
    appropriate agency, relevant provider, notified body, notified bodies
""")
PARTIES = (
    CLAIMANTS
    + OFFICIALS
    + phrases("""
    agent, agents, assistant, whoever, person, persons, party, parties, company, bank, operator, operators, agency
""")
)
QUANTITIES = phrases("date, time, period, amount, number, count, total, value, length, size")
# They add nothing to the words around them.
LIGHT = QUANTITIES + phrases("""
    make, makes, made, making, use, uses, used, take, takes, taken, taking, give, gives, get, gets, got, provide,
    provides, provided, providing, obtain, obtains, obtained, include, includes, included, contain, contains,
    containing, issue, issues, issued, issuing, occur, occurs, occurred, go, goes, come, comes, stay, stays, remain,
    remains, hold, holds, carry, perform, performed, process, processed, done, set, put, apply, applies, allowed,
    permitted, accepted, required, long, single, one, entire, whole, other, applicable, concerned, case, part, section,
    paragraph, regulation, act, first, later, true, flag, status, type, present, appear, appears, worth, amounting,
    become, becomes, becoming, became, in question, underlying, incurred, ones, class, means, involving, involves,
    amounts
""")
HEDGES = phrases("generally, usually, normally, ordinarily, typically, ideally, preferably, roughly, approximately")
IRREGULAR = phrases("""
    sent, given, paid, made, kept, met, held, bought, sold, told, taken, shown, written, flown, withdrawn, driven,
    caught, found, lost, seen, worn, built, broken, stolen, withheld, hidden, forgotten, brought, left, cut
""")
SUMMING = phrases("total, in total, in all, sum, combined, together, cumulative, all, plus")
# Each entry is a different thing, whatever SYNONYMS lets a period be measured by: acts, dimensions, and stages.
RIVALS = [
    phrases("keep kept retain preserve store, destroy destruction discard dispose purge, dispatch, deliver"),
    phrases("weigh weight, price cost, fee, wide width, high tall height, deep depth, long length"),
    phrases("dispatch ship, deliver arrive, collect"),
]
OPPOSITE_LINKS = [
    set(pair.split())
    for pair in phrases("""
        before after, before from, until after, to from, into from, inside outside, in outside, within outside,
        for against, under >, under over, over <, < >, <= >, < >=, <= >=, by for, by to, with without, in out, on off,
        up down, including excluding, with excluding, including without
    """)
]

# Words that descriptions use for one another. The first names the sense.
SYNONYMS = [
    "notify, notice, notification, inform, tell, told, report, advise, alert",
    "send, sent, mail, deliver, delivery, transmit, transmittal, transmission, dispatch, submit, submission",
    "provide, provision, give, given, gave, furnish, supply, hand",
    "keep, kept, retain, retention, preserve, store, storage, destroy, destruction, discard, dispose, disposal, purge",
    "receive, receipt, got, get, obtain, collect, arrive, arrival",
    "request, ask",
    "respond, response, reply, answer",
    "approve, approval, sign off, signs off, signed off",
    "authorize, authorise, authorization, authorisation",
    "verify, verification, authenticate, authentication",
    "allow, permit, grant, honor, honour",
    "refuse, refusal, deny, denial, reject, decline",
    "change, modify, modification, edit, update, alter, amend",
    "cancel, cancellation",
    "pay, paid, payment",
    "fee, charge, cost, price",
    "buy, bought, purchase",
    "sell, sold, sale",
    "write, written, wrote",
    "begin, began, begun, start, commence",
    "complete, completion, finish, conclude",
    "expire, expiry, expiration",
    "decide, decision, determine",
    "learn, aware, discover, know, knew, known",
    "occur, occurrence, happen, took place, take place, takes place",
    "disclose, disclosure, indicate, reflect, show, shown, display",
    "resolve, resolution",
    "correct, correction, fix",
    "bring, brought, file",
    "bag, baggage, luggage",
    "fly, flies, flown, flew",
    "weigh, weight",
    "age, old, aged, older, younger",
    "character, char",
    "try, tries, attempt",
    "spend, spent",
    "earn, income",
    "emit, emission",
    "withdraw, withdrawal, withdrawn",
    "ship, shipment",
    "lose, loss, lost",
    "steal, stolen, theft",
    "waive, waiver",
    "extend, extension",
    "suspend, suspension",
    "register, registration",
    "government, governmental",
    "member, membership",
    "person, people",
    "sign, signature",
    "hour, hourly",
    "day, daily, today",
    "week, weekly",
    "month, monthly",
    "year, yearly, annual, annually",
    "comply, compliance, conformity, conform",
    "identify, identification",
    "deem, treat, classify, constitute",
    "complain, complaint",
    "retry, retries",
    "timeout, time out",
    "height, tall",
    "drive, drove, driven",
    "record, information, document, documentation",
    # Forms that no stemmer joins.
    *("sit, sat", "leave, left", "wear, wore, worn", "hold, held", "take, took, taken", "run, ran", "meet, met"),
    *("see, saw, seen", "find, found", "lend, lent", "choose, chose, chosen", "build, built", "child, children"),
    *("hear, heard", "overwrite, overwrote, overwritten", "undergo, underwent", "renew, renewal", "go, went, gone"),
    *(
        "speak, spoke, spoken",
        "break, broke, broken",
        "draw, drew, drawn",
        "catch, caught",
        "teach, taught",
        "win, won",
    ),
    *(
        "ride, rode, ridden",
        "throw, threw, thrown",
        "freeze, froze",
        "feed, fed",
        "seek, sought",
        "absent, absence",
        "revoke, revocation",
        "prepay, prepaid",
        "become, became",
        "come, came",
    ),
]
# They narrow a rule, however often they are met.
NARROWING = phrases("first, second, third, last, other, some, later, applicable, required, new")
# These often pick a thing out, and ask for no judgment of it. Second readers may tell which.
SOFT = phrases("""
    detailed, substantive, good, possible, many, several, correct, major, minor, short, large, small, qualified,
    objective, manner
""")
# A flag that has one of these is not the thing itself, as "nearly paid" is no payment.
SHORT_OF_IT = phrases("attempted, planned, partly, partially, almost, nearly, claims, claimed, asserts, reportedly")
# A description that adds one of these may be of the very opposite.
CONTRASTS = phrases("rather than, instead of, yet, besides, other than, out, outside, opposite, against, short")
HEARSAY = phrases("says, said, believes, requested, asked, pending, will, late, all, at least")
REPORTING = phrases("records, says, states, reports, claims, believes, notes, shows")
UNREALISED = phrases("appears, seems, will, would, subject to, can, may, needs")
STATES = phrases("open, closed, shut, locked, unlocked, staffed")  # they last, and have no one moment
UNIVERSAL = phrases("all, each, every, for each, for every")
EXTENTS = phrases("full, tall, wide, high, deep, thick, away, old")  # after a number, they go with its unit
OCCASIONS = phrases("transaction, order, booking, request, message, call, purchase, reservation")  # what one record is
