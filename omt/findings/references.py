"""The works that the methods paragraph cites."""

# By the words with which it cites them.
_REFERENCES = {
    "Angelopoulos": "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I., & Zrnic, T. "
    "(2023). Prediction-powered inference. Science, 382, 669-674.",
    "Duchi": "Angelopoulos, A. N., Duchi, J. C., & Zrnic, T. (2023). PPI++: Efficient "
    "prediction-powered inference. arXiv:2311.01453.",
    "Cohen (1960)": "Cohen, J. (1960). A coefficient of agreement for nominal scales. Educational "
    "and Psychological Measurement, 20(1), 37-46.",
    "Cronbach": "Cronbach, L. J. (1951). Coefficient alpha and the internal structure of tests. "
    "Psychometrika, 16(3), 297-334.",
    "Egami": "Egami, N., Hinck, M., Stewart, B. M., & Wei, H. (2023). Using imperfect surrogates "
    "for downstream inference: Design-based supervised learning for social science applications "
    "of large language models. Advances in Neural Information Processing Systems, 36.",
    "Holm (1979)": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics, 6(2), 65-70.",
    "Kluger": "Kluger, D. M., Lu, K., Zrnic, T., Wang, S., & Bates, S. (2025). Prediction-powered "
    "inference with imputed covariates and nonuniform sampling. arXiv:2501.18577.",
    "Krippendorff (2004)": "Krippendorff, K. (2004). Content analysis: An introduction to its "
    "methodology (2nd ed.). Sage.",
    "Kuhl": "Kuhl, J., & Scheffer, D. (1999). Der operante Multi-Motiv-Test (OMT): Manual. "
    "Universität Osnabrück.",
    "McGraw": "McGraw, K. O., & Wong, S. P. (1996). Forming inferences about some intraclass "
    "correlation coefficients. Psychological Methods, 1(1), 30-46.",
    "Villatoro-Tello": "Villatoro-Tello, E., Parida, S., Kumar, S., & Motlicek, P. (2021). "
    "Applying attention-based models for detecting cognitive processes and mental health "
    "conditions. Cognitive Computation, 13, 1154-1171. https://doi.org/10.1007/s12559-021-09901-1",
}


def references(text: str) -> list[str]:
    return [reference for name, reference in _REFERENCES.items() if name in text]
