"""The codes explained. All of it is model-written, and was not checked against the OMT manual."""

from omt.messages import Message

MEANINGS = {
    "0": Message(
        "The answer describes the picture, a bodily state or a plain danger. Nobody in it wants "
        "contact, success, influence or self-worth."
    ),
    "A1": Message(
        "She is close to someone, and the closeness is its own reward: warmth, love, confiding in "
        "each other."
    ),
    "A2": Message("She enjoys company: chatting, laughing, flirting, doing something together."),
    "A3": Message(
        "A bond is at risk or has broken, and she deals with it confidently: she makes up, or "
        "finds new contact."
    ),
    "A4": Message(
        "She seeks closeness so as not to be alone: she holds on, looks for shelter, or needs to "
        "be liked. Relief counts too."
    ),
    "A5": Message(
        "She is left, shut out or unloved, says how bad that feels, and finds no way out."
    ),
    "L1": Message("She is absorbed in a task, and learns or puzzles for the joy of it."),
    "L2": Message(
        "She wants to do something well or to reach a goal, alone or in a team, and feels good "
        "about it."
    ),
    "L3": Message(
        "She meets a difficulty or a failure with confidence: she takes up the challenge, learns "
        "from a mistake, or lets a goal go."
    ),
    "L4": Message(
        "She works under strain: she has to succeed, must make no mistake, or has to beat others. "
        "Relief at having passed counts too."
    ),
    "L5": Message(
        "She fails at a task or expects to, and stays helpless, stressed or disappointed."
    ),
    "M1": Message("She guides, teaches or protects another of her own accord, and likes doing it."),
    "M2": Message(
        "She has an effect on others because the situation calls for it: she convinces, inspires, "
        "calms or helps."
    ),
    "M3": Message(
        "She meets resistance, and prevails or decides calmly, with regard for the other."
    ),
    "M4": Message(
        "She uses power in a strained way: she orders, blames, fights or acts from duty. Or she "
        "shrinks from using it."
    ),
    "M5": Message(
        "She is at another's mercy: she obeys, is put down or feels guilty, and can do nothing "
        "about it."
    ),
    "F1": Message("She enjoys being herself: open, at ease, and content on her own."),
    "F2": Message("She feels her worth because others notice her: praise, admiration, status."),
    "F3": Message(
        "Something has shaken her, and she faces it: she regains her composure, or learns "
        "something about herself."
    ),
    "F4": Message(
        "She guards her worth rigidly: she shuts others out, is defiant, justifies herself or "
        "compares herself with them."
    ),
    "F5": Message("She feels ashamed, exposed or worthless, and stays in that state."),
}

CLOSE_CALLS = {
    ("A1", "M1"): Message(
        "Closeness that goes both ways is A1. If one gives and the other receives, it is M1."
    ),
    ("A1", "A2"): Message("A personal, deep encounter is A1. Light fun in company is A2."),
    ("A3", "A4"): Message(
        "Approaching the other with confidence is A3. Clinging for fear of losing her is A4."
    ),
    ("A4", "A5"): Message(
        "While she still strives for closeness, it is A4. Once she only suffers, it is A5."
    ),
    ("L1", "L2"): Message(
        "If the doing is what pleases her, it is L1. If the result is, it is L2."
    ),
    ("L2", "L4"): Message(
        "Meeting a standard of her own is L2. Having to succeed, or to outdo others, is L4."
    ),
    ("L3", "L4"): Message("Meeting an obstacle flexibly is L3. Pressing on grimly is L4."),
    ("L5", "F5"): Message("Despair over the task is L5. Shame about herself as a person is F5."),
    ("M1", "M2"): Message(
        "Giving that comes from within is M1. Help that answers a visible need, or seeks an "
        "effect, is M2."
    ),
    ("M2", "F2"): Message(
        "If she changes something in others, it is M2. If she basks in their regard, it is F2."
    ),
    ("M3", "M4"): Message(
        "Getting her way calmly is M3. Doing so angrily, by force or guiltily is M4."
    ),
    ("M4", "F4"): Message(
        "If the other is to change, it is M4. If she only wards the other off, it is F4."
    ),
    ("M5", "F5"): Message("Suffering under another's power is M5. Doubting her own worth is F5."),
    ("F3", "F4"): Message("Letting something unpleasant reach her is F3. Fending it off is F4."),
    ("0", "F1"): Message("Merely resting or feeling well is 0. Enjoying being herself is F1."),
}

# Invented answers, in German whatever the reader's language.
EXAMPLES = {
    "0": "Eine Person sitzt am Tisch, die andere steht. Müde. Weil es schon spät ist.",
    "A1": (
        "Die beiden erzählen sich, was sie bewegt. Warm und glücklich. Weil sie sich ganz nah sind."
    ),
    "A2": "Sie quatscht mit den anderen und will einen lustigen Abend. Gut gelaunt. Alle lachen.",
    "A3": (
        "Nach dem Streit geht sie auf die andere zu. Hoffnungsvoll. Die Freundschaft hält das aus."
    ),
    "A4": (
        "Sie will, dass der andere bleibt, und hält ihn fest. Erleichtert. Weil sie nicht allein "
        "sein muss."
    ),
    "A5": (
        "Sie steht abseits und sieht den anderen zu. Einsam, traurig. Keiner will sie dabeihaben."
    ),
    "L1": (
        "Sie tüftelt an etwas und vergisst die Zeit. Neugierig, ganz vertieft. Es ist einfach "
        "spannend."
    ),
    "L2": (
        "Die Person will die Aufgabe richtig gut lösen. Konzentriert und zufrieden. Sie ist fast "
        "am Ziel."
    ),
    "L3": (
        "Es hat nicht geklappt, sie probiert einen anderen Weg. Zuversichtlich. Jetzt kennt sie "
        "den Fehler."
    ),
    "L4": (
        "Sie muss schneller fertig sein als die anderen. Angespannt. Sie darf keinen Fehler machen."
    ),
    "L5": (
        "Sie starrt auf das Blatt und kommt nicht weiter. Verzweifelt. Sie wird wieder durchfallen."
    ),
    "M1": (
        "Sie zeigt der Jüngeren, wie es geht. Ruhig und erfüllt. Sie gibt gern weiter, was sie "
        "weiß."
    ),
    "M2": "Die andere ist aufgeregt, sie redet ihr gut zu. Fühlt sich gut. Weil ihre Worte wirken.",
    "M3": (
        "Sie hört sich die Einwände an und entscheidet dann. Sicher. Sie kann die anderen "
        "mitnehmen."
    ),
    "M4": (
        "Sie weist den anderen zurecht, er soll endlich spuren. Wütend. Weil er nicht auf sie hört."
    ),
    "M5": "Sie wird ausgeschimpft und sagt nichts. Klein und machtlos. Der andere hat das Sagen.",
    "F1": (
        "Sie genießt den Moment für sich. Frei und leicht. Weil sie einfach sie selbst sein kann."
    ),
    "F2": "Alle schauen auf sie und klatschen. Stolz. Weil sie bewundert wird.",
    "F3": (
        "Die Kritik tat weh, sie denkt darüber nach. Wieder gefasst. Sie versteht sich jetzt "
        "besser."
    ),
    "F4": (
        "Sie dreht sich weg und lässt nichts an sich heran. Trotzig. Sie muss sich vor keinem "
        "erklären."
    ),
    "F5": (
        "Sie möchte im Boden versinken. Beschämt, unsicher. Alle haben gesehen, wie sie wirklich "
        "ist."
    ),
}
