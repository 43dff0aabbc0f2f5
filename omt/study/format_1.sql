-- Fills the tables of format 2 from those of format 1, which have been renamed to old_NAME.

INSERT INTO settings SELECT * FROM old_settings;
INSERT INTO runs SELECT * FROM old_runs;
INSERT INTO answers SELECT *, 0 FROM old_answers;
INSERT INTO predictions SELECT * FROM old_predictions;
INSERT INTO samples SELECT number, design, '[]', seed, recorded, '', 0 FROM old_samples;
INSERT INTO sampled SELECT * FROM old_sampled;

-- One name is one coder, whatever its case.
INSERT INTO codings
SELECT answer, first.coder, code, kind, note, sample, time, 0, '', number, retracts
FROM old_codings AS c
JOIN (SELECT coder, min(number) FROM old_codings GROUP BY casefold(coder)) AS first
    ON casefold(first.coder) = casefold(c.coder)
ORDER BY number;

-- Format 1 said of each coding whether it was blind. Outside random samples, the sheets and the
-- app showed the model's code. Of other codings that were not called blind, it is not known.
INSERT OR IGNORE INTO exposures
SELECT c.answer, new.coder, 'model', CASE WHEN design IN ('doubtful', 'chosen') THEN 'seen' ELSE 'possible' END,
    p.code, c.time, c.number - 1
FROM old_codings AS c
JOIN codings AS new USING (number)
JOIN answers AS a ON a.number = c.answer
JOIN predictions AS p ON p.answer = c.answer AND p.run = a.run
LEFT JOIN samples AS s ON s.number = c.sample
WHERE c.kind = 'code' AND NOT c.blind
ORDER BY c.number;
