-- What is derived from a study's tables. These views belong to the connection, not to the file.

-- A coding is blind unless its coder was shown a code before. Who settles a disagreement is meant
-- to see the coders' codes.
CREATE TEMP VIEW acts AS
SELECT c.*, coalesce((
    SELECT max(sight) FROM exposures AS e
    WHERE e.answer = c.answer AND e.coder IN (c.coder, '') 
        AND e.after < c.number AND e.time <= c.time
        AND (whose = 'model' OR c.kind != 'adjudication')
), '') AS sight
FROM codings AS c;

CREATE TEMP VIEW unretracted AS
SELECT * FROM acts AS c
WHERE kind != 'undo' AND NOT EXISTS (SELECT 1 FROM codings WHERE retracts = c.number);

-- Each coder's last word on an answer, and its last adjudication. A skip never displaces a code.
CREATE TEMP VIEW standing AS
SELECT * FROM unretracted AS c
WHERE number = (
    SELECT number FROM unretracted
    WHERE answer = c.answer AND CASE
        WHEN c.kind = 'adjudication' THEN kind = 'adjudication'
        ELSE kind != 'adjudication' AND coder = c.coder
    END
    ORDER BY kind = 'skip', time DESC, number DESC LIMIT 1
);
