"""What a protocol that is defined outside this package builds on."""

from crossjudge.api.launching import RunOptions, Setup, run_once, subject_of
from crossjudge.api.requests.base import Desk, Submission
from crossjudge.graphs.protocols import Protocol, register
from crossjudge.nodes.asking import ask
from crossjudge.nodes.notices import failed_seats
from crossjudge.nodes.prompts import Prompt, View, load_templates
from crossjudge.nodes.protocol import Conclusion, Node, Role, Step
from crossjudge.nodes.requests import Form
from crossjudge.nodes.verifying import shown_alike
from crossjudge.rules import replies, schemas
from crossjudge.state import document
from crossjudge.state.base import Frozen, merged
from crossjudge.state.calls import Failure
from crossjudge.state.report import Notice, Report

__all__ = [
    "Conclusion",
    "Desk",
    "Failure",
    "Form",
    "Frozen",
    "Node",
    "Notice",
    "Prompt",
    "Protocol",
    "Report",
    "Role",
    "RunOptions",
    "Setup",
    "Step",
    "Submission",
    "View",
    "ask",
    "document",
    "failed_seats",
    "load_templates",
    "merged",
    "register",
    "replies",
    "run_once",
    "schemas",
    "shown_alike",
    "subject_of",
]
