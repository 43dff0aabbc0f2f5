"""The library's messages that a user of the app is likely to meet, and the app's words for them.

Each key is a part of a message, with {fields} where it varies. The first one found counts.
A test fails if the library no longer has those words.
"""

from omt.app.language import N_

_FILES = {
    "is empty. It needs a header": N_("The file is empty. Export the data again."),
    "has a header but no rows": N_(
        "The file has column names, but no rows. Export the data again."
    ),
    "is not a table. Save it as": N_("This file is not a table. Save it as CSV, Excel or SPSS."),
    "is an archive, not a table": N_("This file is an archive. Unpack it, and choose the table."),
    "It may be damaged or have a password": N_(
        "The file cannot be read. It may be damaged or have a password: open it, and save it "
        "again without one."
    ),
    "is damaged. Save or download it again": N_("The file is damaged. Save or download it again."),
    "is damaged ({cause}). Save it again": N_("The file is damaged. Save or download it again."),
    "MB; the limit is": N_(
        "The table, or a cell in it, is too large. Export only the ids, the answers and your "
        "variables."
    ),
    "several sheets look like data": N_("Several sheets look like data. Choose one above."),
    " after line {line}. If it was cut off": N_(
        "The file cannot be read past line {line}. Choose another character set above, or export "
        "it again."
    ),
    ", row {row}: a quotation mark is not closed": N_(
        "In row {row}, a quotation mark is not closed. Remove it, or export the data again."
    ),
    ", row {row}: a second header begins": N_(
        "In row {row}, another table begins. Save each export as a file of its own."
    ),
    ", row {row}: there are {cells} cells for {columns} columns": N_(
        "Row {row} has {cells} cells for {columns} columns. Name every column, or save the table "
        "as an Excel file."
    ),
    "has two columns called {column}. Rename": N_("Two columns are called {column}. Rename one."),
    "past the limit of": N_(
        "The table, or a cell in it, is too large. Export only the ids, the answers and your "
        "variables."
    ),
    "from a newer release": N_(
        "A newer version of this program wrote the file. Update the program."
    ),
    "does not exist. Check the name": N_("There is no such file. Check its name and its folder."),
    "the disk is full": N_("The disk is full. Free some space, and try again."),
    "The disk is full": N_("The disk is full. Free some space, and try again."),
    "read-only": N_("The file or its folder is read-only. Copy it to a folder of your own."),
    "Another program is holding it": N_(
        "Another program is using the study. Close it, and try again."
    ),
    "is not a study": N_(
        "This file is not a study, or it is damaged. To start one from a survey export, choose "
        "“New study”."
    ),
}
_COLUMNS = {
    "answer columns do not show the pictures": N_(
        "Enter how many questions belong to each picture."
    ),
    ": {count} answer columns cannot be split into pictures of {size}. Check": N_(
        "{count} answer columns cannot be split into pictures of {size} questions. Check the "
        "marks, and the number of questions."
    ),
    "look like one picture shown more than once": N_(
        "These columns look like one picture in several waves. Name each wave before you click "
        "its answers."
    ),
    "has waves both in its rows": N_(
        "There are waves both in the rows and in the columns. Mark only one of the two."
    ),
    "is ambiguous: ": N_("It is not clear which columns hold the answers. Mark them."),
    "no answer columns named like": N_(
        "It is not clear which columns hold the answers. Mark them."
    ),
    "column 'code', 'motive' or 'level'": N_(
        "No codes were found. Put them in a column called “code”."
    ),
    ", row {row}: the id in {column} is an e-mail or IP address": N_(
        "In row {row}, the column {column} holds an e-mail or IP address. Mark another column as "
        "the person, or none."
    ),
    ", row {row}: participant {person} has answered this question before": N_(
        "In row {row}, person {person} answers a question a second time. Mark the wave's column, "
        "or keep only one row."
    ),
    ", row {row}: the code {code} is unknown": N_(
        "In row {row}, {code} is not a code. Write A1 to F5, a motive alone, or 0."
    ),
    ", row {row}: the motive {code} is unknown": N_(
        "In row {row}, {code} is not a motive. Write A, L, M, F or 0."
    ),
    ", row {row}: the level {code} is unknown": N_(
        "In row {row}, {code} is not a level. Write 1 to 5, or 0 for no motive."
    ),
    ", row {row}: the answer {id} has another text": N_(
        "In row {row}, the answer {id} has another text than in the study, so nothing was added. "
        "Mark the same columns as before."
    ),
    ", row {row}: {value} is not a probability": N_(
        "In row {row}, {value} is not a probability. A spreadsheet may have changed it: use the "
        "file as it was written."
    ),
    "has waves. Give": N_(
        "Either the study or this file has waves, but not both. Mark the same columns as before."
    ),
}
_FINDINGS = {
    "Duplicate ids, kept and flagged: {names}": N_("Repeated ids, kept and flagged: {names}"),
    "Rows with no id, named after their row number: {names}": N_(
        "Rows with no id, named after their row number: {names}"
    ),
    "Did not finish the survey, kept and flagged: {names}": N_(
        "Ids of those who did not finish the survey, kept and flagged: {names}"
    ),
    "Test runs, kept and flagged: {names}": N_("Ids of test runs, kept and flagged: {names}"),
    "Totals or remarks under the data, kept and flagged: {names}": N_(
        "Totals or remarks under the data, kept and flagged: {names}"
    ),
    '"weiß nicht", kept and flagged: {names}': N_(
        "Answers such as “weiß nicht”, kept and flagged: {names}"
    ),
    "replaced text with an error such as #NAME?: {names}": N_(
        "A spreadsheet replaced text with an error such as #NAME?: {names}"
    ),
    "Ids that another program may have lost or rounded: {names}": N_(
        "Ids that another program may have lost or rounded: {names}"
    ),
    "The columns were read as pictures": N_(
        "The columns of codes were read as pictures. If they are coders, call them coder1, coder2 "
        "and so on."
    ),
    "nor any other sign of a model": N_(
        "The codes in the imported table count as human codes, since nothing in it points to a "
        "model."
    ),
    "lacks the probabilities": N_(
        "The imported table lacks some probabilities, so expected counts are left empty."
    ),
    "If the repeats are waves": N_("Many ids repeat. If those are waves, mark the wave's column."),
    "Ids that look alike, but count as different people: {names}": N_(
        "Ids that look alike, but count as different people: {names}"
    ),
    "The header is in row {row}; rows": N_(
        "The column names are in row {row}. The rows above it were skipped."
    ),
    "Row {row} describes the columns": N_("Row {row} describes the columns and was skipped."),
    "Rows that repeat the header or its labels were skipped: {rows}": N_(
        "Rows that repeat the column names were skipped: {rows}"
    ),
    "Some quotation marks are unpaired": N_(
        "Some quotation marks are unpaired, so each line was read as one row."
    ),
    "Some bytes do not fit the encoding": N_(
        "Some characters do not fit the file's character set. Check the umlauts."
    ),
    "Garbled umlauts": N_("Garbled umlauts were restored."),
    "Long strings were put together again": N_(
        "Long texts that SPSS had split were put together again."
    ),
    "Other sheets were not read: {names}. --sheet": N_("Other sheets were not read: {names}"),
    "Rows with no {column} were given the one above": N_(
        "Where the column {column} is empty, the value above it was used."
    ),
    "The rows of each picture's questions were joined": N_(
        "The rows of each picture's questions were joined into one answer."
    ),
    "Only one picture was found": N_(
        "Only one picture was found. Check that these are OMT answers."
    ),
    "The first picture, from {column} on, reads unlike": N_(
        "The first picture, from {column} on, reads unlike the others. If it holds other "
        "questions, every picture is shifted: take those marks away."
    ),
    "Texts and codes are numbered differently": N_(
        "Texts and codes are numbered differently, and were paired in order."
    ),
    "There are texts for {texts} pictures and codes for {codes}. The": N_(
        "There are texts for {texts} pictures and codes for {codes}, so the texts were not read. "
        "Check the marks."
    ),
    "More codes, not read: {names}. --code-columns": N_(
        "More columns hold codes, and were not read: {names}"
    ),
    "does not show whether a model or a human gave": N_(
        "The imported table does not show whether a model or a human gave its codes. If a human "
        "did, import it again with her name."
    ),
}
_WORKBOOKS = {
    "has nothing in its column 'code'": N_(
        "The file's column “code” is empty. Fill it in, and save the file."
    ),
    ", row {row}: the id {id} is not in": N_(
        "In row {row}, the id {id} is not in this study, so nothing was read. Restore the id."
    ),
    ", row {row}: the id {id} has another text": N_(
        "In row {row}, the id {id} has another text than in this study. Check that the file "
        "belongs to it, and that no column was sorted on its own."
    ),
    "gives the id {id} another code": N_("The file gives the id {id} two codes. Keep one."),
    ", row {row}: {value} in {column} looks like a code": N_(
        "In row {row}, {value} looks like a code, but is not in the column “code”. Move it there, "
        "or delete it."
    ),
    "codes take the place of earlier ones by the coder {name}. If": N_(
        "Some codes replace earlier ones by {name}. If these are two people, read each file under "
        "a name of its own."
    ),
    "holds codes too, which were kept as notes": N_(
        "Another column holds codes too, which were kept as notes. Give a second coder's codes in "
        "a file of their own."
    ),
}
_STUDIES = {
    "has no codes. Code its answers first": N_("There are no codes to score yet."),
    "ways. Add more data": N_(
        "The human codes come from too few people to train on. Code answers of more people."
    ),
    "The model has yet to code {count} answers": N_(
        "Answers that the model has yet to code: {count}"
    ),
    "The codes come from several models": N_(
        "The codes come from several models. Code the study with one."
    ),
    "The coders disagree on {count} answers": N_(
        "Answers that the coders disagree on: {count}. They keep the model's code until someone "
        "decides, under “Human coding”."
    ),
    "The choice of code favours rare codes": N_(
        "This model favours rare codes, so its code is not always the likeliest one."
    ),
    "unlike the model's training data: {count} of {total} answers": N_(
        "This study is unlike the model's training data: {count} of {total} answers are "
        "unfamiliar to it. Its codes may be far off. Check the answer columns, and code a sample "
        "by hand."
    ),
    "Answers in a language that the model did not learn: {count}. They have no code": N_(
        "Answers in a language that the model did not learn: {count}. They have no code, and "
        "their writers no scores, until a human codes them."
    ),
    "has no answer to draw": N_("The study has no answer to draw. Check its answer columns."),
    "has no column 'participant'": N_(
        "This needs to know whose answer is whose. Import the file again, and mark the person's "
        "column."
    ),
    "has no column 'picture'": N_(
        "This needs to know each answer's picture. Import the file again, and mark that column."
    ),
    "Rows are matched by id": N_(
        "Codes are matched by id, and the file has none. Add a column “id”."
    ),
    "to score. Code its answers first": N_("There are no codes to score yet."),
    "A coding needs a coder's name and a code": N_(
        "Nothing was saved. Enter your name and a code."
    ),
    "is coded by a human, or in a random sample": N_("There are no such answers."),
    ": the codes do not tell": N_(
        "The codes do not tell this, since too many lack a motive or a level."
    ),
    "does not vary. Choose": N_("This variable does not vary. Choose another."),
}
_MODELS = {
    "the Hub did not supply it": N_(
        "The Hub did not supply this model. Check its name and your connection. A private model "
        "must be downloaded first."
    ),
    "is not a model folder": N_(
        "This is not a model, or it has been moved. Choose the model again."
    ),
    "has no config.json": N_("That folder holds no model. Choose one with a file config.json."),
    "its weights are damaged": N_("The model's files are damaged. Copy its folder again."),
    "Copy the folder again": N_("The model's files are damaged. Copy its folder again."),
    "cannot be opened: {cause}If it is a folder": N_(
        "The model cannot be opened. If it is a folder, copy it again in full. If it has to be "
        "downloaded, check your connection."
    ),
    "ran out of memory": N_(
        "The graphics card ran out of memory. Close other programs, and resume."
    ),
    "which comes with the extra '{extra}'": N_(
        "This needs the optional package “{extra}”, which is not installed."
    ),
}
REWORDINGS = _FILES | _COLUMNS | _FINDINGS | _WORKBOOKS | _STUDIES | _MODELS
