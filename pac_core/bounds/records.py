"""The kinds of evidence that may be read back from a file, by name."""

from pac_core.bounds.density import DensityEvidence, NodeTerm
from pac_core.bounds.evidence import GibbsEvidence, HoldoutEvidence, WorstEvidence
from pac_core.bounds.lists import ListEvidence

EVIDENCE_RECORDS: dict[str, type] = {
    record.__name__: record
    for record in (
        DensityEvidence,
        GibbsEvidence,
        HoldoutEvidence,
        ListEvidence,
        NodeTerm,
        WorstEvidence,
    )
}
