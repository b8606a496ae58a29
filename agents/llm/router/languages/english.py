"""English, for the router."""

import re

from agents.llm.router.languages.base import Lexicon
from agents.llm.router.text import any_word, pattern

_I = "(?:i|we)"
_WANT = (
    rf"(?:(?:{_I}(?:'d| would) |would )(?:also |just |really )?(?:like|love)"
    rf"|(?:{_I} )?(?:also |just |really |still |only )?(?:want|wish))"
)
_WANT_TO = rf"(?:{_WANT} to|(?:{_I} )?(?:need to|wanna)|{_I}(?:'m| am|'re| are) ready to|let's|let me)"
_YOU = rf"(?:(?:can|could|would|will) (?:you|u)(?: please| kindly| just)?|{_WANT} you to|help me(?: to)?)"
_MAY_I = rf"(?:can|could|may) {_I}(?: please| also| just| still)?"
_I_WILL = rf"(?:i think )?{_I}(?:'ll| will)(?: also| just)?"
_PLACE = (
    "(?:(?:place|make|put in|put through|create|submit) (?:an?|another|a new|the|my) |(?:place|create)[ _])"
    "order(?: for me)?(?: for| of)?"
)
_BUY = rf"(?:{_PLACE}|(?:order|buy|purchase)(?: me| us)?)"
_NUMBERS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_ORDINALS = ("first|1st", "second|2nd", "third|3rd", "fourth|4th", "fifth|5th", "sixth|6th")
_HELLO = r"(?:hi|hello|hey|hiya|howdy)(?: there| again)?|good (?:morning|afternoon|evening|day)"
_SEND = "(?:ship(?:ped|ping)?|deliver(?:ed|y)?|send|sent)"
_CHANGE = (
    "(?:change|switch|swap|update)(?: (?:it|that|them|(?:the |my )?(?:order|quantity|size|colou?r)))?"
    "(?: to| for)?"
)
_STREET = "st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|boulevard|way|square|court"
_THANKS = r"(?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot)?|thx|ty|cheers"
_RETURN = r"return|exchange|refund|swap|send (?:\w+ ){0,3}back|money back"
_PAY_BY = (
    rf"(?:(?:{_WANT_TO}|{_I_WILL}|{_MAY_I}|{_I}(?:'d)? (?:prefer to|rather)) )?"
    "(?:(?:pay(?:ing|ment)?:?|use|do) )?(?:(?:by|with|via|in|using) )?(?:a |my )?"
)

LEXICON = Lexicon(
    opener=pattern(f"""{_HELLO}|{_THANKS}|go ahead and|in that case|sounds good
        {any_word("ok okay yes yeah yep no sure great good nice cool perfect fine alright please pls kindly")}
        {any_word("so then also now and but actually well oh just sorry")}"""),
    conjunction=pattern("and|plus|as well as|then|but|so"),
    firm_order=pattern(f"(?:{_WANT_TO}|{_YOU}|{_I_WILL}) {_BUY}|{_PLACE}"),
    likely_order=pattern(rf"""{_MAY_I} {_BUY}|{_BUY}|{_I}(?:'m| am) (?:ordering|buying)
        {_I_WILL} (?:take|have|get|go (?:with|for))(?! a (?:look|think)| to )|put me down for"""),
    wish=pattern(rf"""(?:{_WANT_TO}|{_MAY_I}) (?:get|have|take|grab|go with)|{_WANT}(?! to )|make (?:it|that)
        (?:{_YOU} )?(?:(?:give|get|bring) (?:me|us)|(?:send|ship)(?: me| us)?|add)
        gimme|(?:{_I} |gonna )?need(?! an? (?!dozen|couple)| the | to )"""),
    polite_order=pattern("please|pls|plz"),
    courteous_question=pattern("can|could|may|would|will you|please"),
    cancel=pattern(f"(?:(?:{_WANT_TO}|{_YOU}|{_I_WILL}) )?(?:cancel|call off)"),
    may_i_cancel=pattern(f"{_MAY_I} cancel|is it (?:still )?(?:possible|too late) to cancel"),
    takes_back=pattern("""no|nope|nah|never ?mind|nvm|forget (?:it|that)|(?:i(?:'ve| have)? )?changed my mind
        stop|scratch that|don't(?: (?:do|order|place) (?:it|that))?"""),
    unwanted=pattern(
        f"(?:(?:{_WANT_TO}|{_YOU}) )?(?:withdraw|scrap)"
        f"|(?:{_I} )?(?:don't|do not|no longer) (?:want|need)(?! to)"
    ),
    hedge=pattern(r"""if(?! possible| you (?:can|could|would|please))|unless|provided|as long as|in case
        maybe|perhaps|might|probably|someday|later|eventually|not (?:yet|now|sure|today)
        next (?:time|month|year)|can (?:i|we) (?:get|have) (?:it|them|this|that|these|the .+) in
        (?:when|once|after|before) (?:i|it|you|they|we)|said|says|told|typed|wrote|for example|suppose"""),
    negation=pattern(
        r"not|never|(?:do|did|does|wo|ca|should)n't|cannot|how|what|why|where|when|whether|should"
    ),
    retraction=pattern(r"""never ?mind|just kidding|jk|scratch that|forget (?:it|that)|hold on|wait|not yet
        (?:don't|do not)(?= *(?:$|[.!,]|order|cancel|place|do ))|actually,? no"""),
    question=pattern(r"""^(?:(?:and|but|so|first) )*(?:how|what's|what|when|where|which|why|does
        do (?:you|they|i)|(?:is|are|will) (?:it|that|this|they|there))"""),
    an_order=pattern("orders?|purchase"),
    whole_order=pattern(
        any_word("my our the this that it whole entire please pls for_me now right_away asap i_just_placed")
    ),
    beside_an_order=pattern(
        any_word("for of with request waiting pending any_?more after_all thanks? i_(?:placed|made|ordered)")
    ),
    just_now=pattern("just (?:placed|made|ordered)|last|latest"),
    order_number=pattern(r"orders?(?: (?:number|num|no|id))?(?: is)?|status of|track"),
    lookup=pattern(r"""(?:my|our) (?:\w+ )?(?:orders?|purchases?|package|parcel)|order (?:status|history)
        (?:track|check|status of|look up|find|show)(?: on| me)? (?:an |the |that )?orders?
        (?:recent|latest|last|open) orders?|what (?:did|have) i (?:just )?(?:order(?:ed)?|buy|bought)
        (?:has|did) it (?:been )?ship(?:ped)?|(?:the|its) status|^orders$|where is the order"""),
    order_news=pattern(
        "status|details?|update|is|was|has|have|(?:is|was|has)n't|still|never|arrived|came|not"
    ),
    how_to=pattern(r"""how (?:do|can|to|does|would|should|long)|policy|what (?:if|happens)|possible|if
        (?:can|could|may) (?:i|we) (?!see|check|get|have|know|view)\w+|change|return|refund|pay"""),
    about_ordering=pattern("order(?:s|ing)?|cancel(?:l?ing|lation)?"),
    reason=pattern(r"(?:because|since|as|i (?:changed|don't|no longer|ordered|made))\b.*"),
    amend=pattern(r"""make (?:it|that)|(?:add|remove) .+ (?:to|from) (?:(?:my|the|that) )?order
        (?:change|update|edit|modify|switch) (?:\w+ ){0,3}(?:order|quantity|address|size|colou?r|phone|number)
        (?:change|switch) (?:it|that|them) to|wrong (?:address|size|colou?r|phone)"""),
    returning=pattern(_RETURN),
    wants_to_return=pattern(rf"""(?:{_WANT_TO}|{_YOU}|{_I_WILL}|please) (?:{_RETURN})
        (?:{_WANT}|need|give me|requesting) (?:an?|my)(?: full)? (?:{_RETURN}|replacement)
        ^(?:{_RETURN}),? (?:my|the|this|it|me|please)"""),
    policy=pattern("policy|how (?:long|many days|do(?:es)? (?:returns|refunds))|what (?:if|happens)"),
    has_paid=pattern(rf"""(?:{_I}(?:'ve| have)?|just|already)(?: just| already)? (?:paid|transferred)|^paid
        (?:sent|made|did|get|got|received?) (?:the|my|a) (?:bank )?(?:money|payment|transfer)
        (?:payment|transfer) (?:is )?(?:sent|done|made|received|go through)|is (?:it|my order) paid"""),
    if_so=pattern("if|once|after|when (?:i|we)"),
    correction=pattern(rf"""(?:(?:{_YOU}|{_MAY_I}) )?(?:make (?:it|that|them)|make(?= the )|go with|{_CHANGE})
        i (?:only|just) (?:need|want)
        i meant?|(?:it )?should be|i(?:'d)? (?:prefer|rather have)|instead(?! of)|actually|wait|oops"""),
    replacing=pattern("instead|actually|rather|i meant?|make (?:it|that|them)|change|switch|swap|replace"),
    instead_of=pattern(r"""(?:instead of|rather than|not) [^,.;!?]*\w
        (?:change|swap) (?!(?:it|that|this|them) (?:to|for)\b)[^,.;!?]+? (?:to|for)"""),
    addition=pattern("add|also|too|as well|plus|another|more|^(?:(?:yes|ok),? )?and"),
    removal=pattern("remove|drop|skip|without|cancel|(?:take|leave) (?:out|off)|(?:i )?don't (?:want|need)"),
    only=pattern("only|just"),
    an_option=pattern("in|size|colou?r"),
    yes=pattern("""yes|yeah|yep|yup|y|sure|ok|okay|correct|right|that's (?:right|it|fine)|confirm(?:ed)?
        go ahead|do it|please do|that one|fine|sounds good|alright"""),
    no=pattern(r"""never ?mind|nvm|forget (?:it|that|about it)|(?:i )?changed my mind|not (?:now|today|yet)
        (?:i )?(?:don't|do not)(?: want)?(?: to)?(?: (?:order|buy|cancel))?(?: (?:it|that|them|anything))?
        any ?more|(?:keep|leave) it|no|nope|nah|none(?: of (?:them|those))?|neither|nothing|stop"""),
    greeting=pattern(f"{_HELLO}|how are you"),
    thanks=pattern(f"""(?:ok(?:ay)?,? )?(?:{_THANKS})|(?:good)?bye|see you|that's all
        great|perfect|cool|nice|awesome|got it"""),
    about_me=pattern("""who are you|what (?:can|do) you do|^help$|can you help
        are you (?:an? )?(?:real|human|person|bot|robot|ai)"""),
    for_a_person=pattern(
        "(?:(?:talk|speak|chat) (?:to|with)|(?:connect|transfer|put) me (?:through )?(?:to|with)|get me) "
        "(?:an? |the |your )?(?:real |live |actual )?(?:human|person|someone|agent|staff|manager|operator)"
    ),
    numbers={
        **{pattern(word): value for value, word in enumerate(["zero", *_NUMBERS])},
        **{pattern("thirty"): 30, pattern("forty"): 40, pattern("fifty"): 50, pattern("(?:a )?hundred"): 100},
        **{pattern("half a dozen"): 6, pattern("(?:a )?dozen"): 12, pattern("a couple"): 2},
        pattern(r"a single(?= \w)"): 1,
    },
    ordinals={pattern(word): place for place, word in enumerate(_ORDINALS)} | {pattern("last|latter"): -1},
    a=pattern("an?(?! few| lot| bunch| couple| dozen| hundred)|another"),
    the=pattern("the|this|that"),
    it=pattern("it|that|this"),
    counter=pattern("pcs?|pieces?|units?|items?|pairs?|cop(?:y|ies)|of (?:them|those|these|it)"),
    pair=pattern("pairs?"),
    comes_in_pairs=pattern(
        any_word("""pairs? sets? shoes? sneakers? boots? sandals? slippers? trainers? footwear socks? gloves?
        jeans pants? trousers? shorts? leggings? earbuds? earphones? headphones? headsets? earrings? glasses
        sunglasses chopsticks? scissors pedals? grips? skis? skates?""")
    ),
    quantity_label=pattern("qty|quantity(?: of)?"),
    padding=pattern(rf"""{_THANKS}|for (?:me|us|now|myself)|for my \w+(?: birthday)?|as a (?:gift|present)
        (?:a )?(?:pairs?|box(?:es)?|packs?|bags?|bottles?|cups?|sets?|cans?|jars?) of|if (?:possible|you can)
        i think|(?:would|will) be (?:great|fine|good)|will do|is (?:fine|enough)|let's (?:do|say|go with)
        for the (?:office|house|kids|party|team|weekend)
        a few|as well|right (?:now|away)|(?:to|in) my (?:cart|basket)|what(?:'s| is) the total|i mean
        {any_word("pcs? pieces? units? items? cop(?:y|ies) anyway again")}
        {any_word("please pls plz now today asap too also then just only instead actually ok okay yes and")}
        {any_word("the a an of your some more ones? it them those these that this something sku")}"""),
    accessory=pattern(
        any_word("""for cases? covers? straps? cables? chargers? adapters? stands? mounts? holders?
        protectors? refills? replacement spare pads? tips? filters? sleeves? batter(?:y|ies) parts? bands?""")
    ),
    head_noun=-1,
    filler=pattern(
        any_word("""a about also am an and any anything are at be buy by can carry come comes could
        describe details did do does else for get give got has have hello hey hi how i i'd i'll i'm in
        info information is it it's its just kind kinds know left like list look looking many me more
        much my need now of offer ok okay on one ones options or order please pls sell show so some
        still tell than thank thanks that the their them then there these they this those to types
        versus vs compare want was we what what's which will would you your u available availability
        costs? prices? priced stock sizes? colou?rs? each""")
    ),
    price_or_stock=pattern("how much|how many|prices?|priced|costs?|stock|available|left|sizes?|colou?rs?"),
    refers_back=pattern("it|its|they|them|those|these|this|that one|^(?:and |what about |how about )?in"),
    at_most=pattern("""under|below|(?:less|cheaper|lower|no more|not more) than|up to|max(?:imum)?|at most
        within|budget(?: is| of)?:?|not over|(?:i )?(?:only )?have"""),
    at_least=pattern("over|above|more than|at least|from|between|min(?:imum)?"),
    about=pattern("about|around|roughly|approximately"),
    up_to=re.compile("and|to|[-–]", re.IGNORECASE),
    or_less=pattern("(?:or|and) (?:less|under|below|cheaper)|max|budget|tops|at most"),
    or_more=pattern("(?:or|and) (?:more|over|above|up)"),
    measure=pattern("aged?|kids?|child(?:ren)?|sizes?|weigh[st]?|length|days?"),
    cheapest=pattern("cheapest|least expensive|lowest.priced?|most affordable|cheap(?= [a-z])"),
    dearest=pattern("most expensive|dearest|priciest|highest.priced?"),
    in_stock=pattern("in stock|available"),
    budget=pattern("my budget|budget|spend|recommend|suggest|good|best|nice|find|with|but|take|pair of"),
    any_goods=pattern(r"""(?:some|any)?things?|stuff|items?|products?|gifts?|presents?|ideas?|birthday
        for (?:my|a|an|our) \w+|for (?:dad|mum|mom|him|her)|what (?:do you have|can i)"""),
    gift_for=re.compile(r"\bfor (?:(?:my|a|an|our) |(?=dad|mum|mom))(\w+)", re.IGNORECASE),
    shop_terms=pattern(
        "ship(?:ping)?|deliver(?:y)?|orders|(?:my|an) order|pay(?:ment)?|discounts?|code|warranty"
    ),
    name_label=pattern(
        r"(?:(?:my|the|under the) name(?: is|'s| to| should be)?|name is|name(?= ?:)|recipient(?: is)?)"
    ),
    introduction=pattern("i'm|i am|this is|name"),
    recipient_label=pattern("for"),
    phone_label=pattern(r"""(?:my )?(?:phone|mobile|cell|tel|telephone|contact)(?: (?:number|no))?(?: is| to)?
        my number(?: is)?|(?:you can )?(?:call|reach|text) me(?: at| on)?"""),
    address_label=pattern(rf"""
        (?:(?:my|the) )?(?:(?:delivery|shipping) )?address(?: is| to| should be|(?= ?:| \d))
        i live (?:at|in)|to(?= \d[\w/-]* [\w ]+ (?:{_STREET})\b)
        (?:{_YOU} |to be |for |have (?:it|them) )?{_SEND}(?: it| them)? to"""),
    note_label=pattern("note(?= ?:)"),
    remark=pattern(r"(?:(?<=[,.] )|(?<=and ))(?:(?:i'll |i will )?pay(?:ing)? |cash on |gift.?wrap)[\w ]*"),
    street=pattern(_STREET),
    place=pattern(f"{_STREET}|flat|apartment|apt|unit|suite|house|cottage|building|box|city|hanoi|saigon"),
    detail_name=pattern("wrong|(?:the |my )?(?:name|phone|number|address|payment)"),
    before_a_name=pattern("it's|i'm|i am|this is|for|name|sure|ok|okay|yes|hi|sorry"),
    code_label=pattern(
        f"(?:(?:{_I} (?:have|got)|(?:(?:{_MAY_I}|{_YOU}|{_WANT_TO}) )?(?:use|apply|add|try)|with|using) )?"
        "(?:(?:the|my|a) )?(?:(?:discount|promo|coupon|voucher) code|code|coupon|voucher|promo)(?: is)?"
    ),
    no_code=pattern(
        "(?:without|no|skip|remove|drop|forget|never ?mind) (?:the |a |that )?(?:code|coupon|discount)"
    ),
    go_on=pattern("without|go on|continue|proceed|anyway|skip it"),
    ways_to_pay={
        "bank_transfer": pattern(f"{_PAY_BY}(?:(?:bank |wire )?transfer|bank|(?:viet)?qr(?: code)?)"),
        "cash_on_delivery": pattern(f"{_PAY_BY}(?:cod|cash(?: on delivery)?)|(?:i'll )?pay on delivery"),
        "card": pattern(f"{_PAY_BY}(?:(?:credit |debit )?card|visa)"),
    },
)
