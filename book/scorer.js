// Sphinx's own weights, except that a section whose title is the phrase comes first.
var Scorer = {
  score: ([, , anchor, description, score]) => (anchor && !description ? score + 10 : score),
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
};
