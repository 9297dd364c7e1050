"""Query text in, a validated document out. Whatever would make validation slow is refused before it."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass
from typing import Any

from graphql import (
    DocumentNode,
    FieldNode,
    FragmentDefinitionNode,
    FragmentSpreadNode,
    GraphQLError,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLSchema,
    InlineFragmentNode,
    ListValueNode,
    ObjectValueNode,
    OperationDefinitionNode,
    SelectionSetNode,
    VariableNode,
    get_nullable_type,
    specified_rules,
    type_from_ast,
    validate,
)
from graphql.execution.collect_fields import FragmentDetails
from graphql.language.parser import Parser
from strawberry.schema.validation_rules.maybe_null import MaybeNullValidationRule

from gateway.api.execution.cost import SIZE_ARGUMENTS
from gateway.api.execution.failures import InvalidRequest
from gateway.openlineage.documents import canonical, too_deep
from graph_store.errors import BadInput, LimitExceeded

MAX_CHARACTERS = 250_000
MAX_TOKENS = 15_000
MAX_NESTING = 100
MAX_SELECTIONS = 4_000
MAX_ALIASES = 999
MAX_COMPARISONS = 20_000
MAX_INTROSPECTION_DEPTH = 25
MAX_ARGUMENT_VALUES = 50_000

_BYTES_PER_TOKEN = 600
_RULES = (*specified_rules, MaybeNullValidationRule)

# A selection set, and the names of the fragments that led to it.
_Reached = tuple[SelectionSetNode, tuple[str, ...]]


@dataclass(frozen=True, slots=True)
class Operation:
    node: OperationDefinitionNode
    root_fields: frozenset[str]
    inner_fields: frozenset[str]
    plan_variables: tuple[str, ...]
    """The variables that bear on what is selected, or on what it costs."""
    variable_uses: Counter[str]
    checked_variables: tuple[str, ...]
    """The variables that some field uses which does not check its own arguments."""
    inner_variables: tuple[str, ...]
    """The variables that fields below the root use."""

    def check_content(self, variables: dict[str, Any], max_depth: int) -> None:
        """Refuses what JSON's parser let through, and neither Neo4j nor an answer could hold."""
        for name in self.checked_variables:
            try:
                canonical(variables.get(name), max_depth)
            except TypeError as error:
                if "Recursion" in str(error):
                    raise too_deep(max_depth) from None
                fault = "a number past 64 bits" if "Integer" in str(error) else "a lone surrogate"
                raise BadInput(f"The variable `${name}` holds {fault}.") from None

    def check_size(self, schema: GraphQLSchema, variables: dict[str, Any]) -> None:
        """Refuses variables that would be slow to convert, once for each use. JSON counts as one value."""
        pending: list[tuple[Any, Any, int]] = [
            (variables[name], type_from_ast(schema, definition.type), self.variable_uses[name] or 1)
            for definition in self.node.variable_definitions or ()
            if isinstance(variables.get(name := definition.variable.name.value), list | dict)
        ]
        count = 0
        while pending:
            value, declared, uses = pending.pop()
            declared = get_nullable_type(declared)
            if isinstance(declared, GraphQLList):
                items = value if isinstance(value, list) else [value]
                count = _count_values(count, uses * len(items))
                pending += [(item, declared.of_type, uses) for item in items]
            elif isinstance(declared, GraphQLInputObjectType) and isinstance(value, dict):
                count = _count_values(count, uses * len(value))
                pending += [
                    (value[key], each.type, uses) for key, each in declared.fields.items() if key in value
                ]


@dataclass(frozen=True, slots=True)
class Document:
    operations: dict[str | None, Operation]
    fragment_nodes: dict[str, FragmentDefinitionNode]
    fragments: dict[str, FragmentDetails]
    size_bytes: int

    def operation(self, name: str | None) -> Operation:
        if not name:
            if len(self.operations) > 1:
                raise BadInput("The document has several operations. Choose one with operationName.")
            return next(iter(self.operations.values()))
        if name not in self.operations:
            raise BadInput(f"The document has no operation named {name[:100]!r}.")
        return self.operations[name]


def read_document(schema: GraphQLSchema, text: str, max_depth: int, self_checking: Set[str]) -> Document:
    tree = _parse(text, max_depth)
    survey = _Survey(tree, max_depth, self_checking)
    operations = {
        node.name.value if node.name else None: survey.operation(node)
        for node in tree.definitions
        if isinstance(node, OperationDefinitionNode)
    }
    survey.unused_fragments()
    if errors := validate(schema, tree, _RULES, max_errors=10):
        raise InvalidRequest(errors)
    fragments = {name: FragmentDetails(node) for name, node in survey.fragments.items()}
    size = 2 * sys.getsizeof(text) + _BYTES_PER_TOKEN * (tree.token_count + text.count("#"))
    return Document(operations, survey.fragments, fragments, size)


def too_large(limit: int, what: str, remedy: str = "Split it into several requests.") -> LimitExceeded:
    return LimitExceeded(f"The query has more than {limit:,} {what}, which is a fixed limit. {remedy}")


def _count_values(count: int, more: int) -> int:
    if count + more > MAX_ARGUMENT_VALUES:
        raise too_large(MAX_ARGUMENT_VALUES, "values in its arguments and variables")
    return count + more


def _too_deep(max_depth: int) -> LimitExceeded:
    return LimitExceeded(
        f"The query is nested deeper than the limit of {max_depth} (GATEWAY_MAX_QUERY_DEPTH)."
    )


class _ShallowParser(Parser):
    nesting = 0

    def parse_selection_set(self) -> SelectionSetNode:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise RecursionError
        selection_set = super().parse_selection_set()
        self.nesting -= 1
        return selection_set


def _parse(text: str, max_depth: int) -> DocumentNode:
    remedy = "Pass large values as variables, or split it into several requests."
    if len(text) > MAX_CHARACTERS:
        raise too_large(MAX_CHARACTERS, "characters", remedy)
    parser = _ShallowParser(text, max_lexical_tokens=MAX_TOKENS, max_comments=MAX_TOKENS)
    try:
        return parser.parse_document()
    except RecursionError:
        raise _too_deep(min(max_depth, MAX_NESTING)) from None
    except GraphQLError as error:
        if parser.token_count > MAX_TOKENS:
            raise too_large(MAX_TOKENS, "tokens", remedy) from None
        raise InvalidRequest([error]) from None


class _Notes:
    """What is known so far of one operation."""

    def __init__(self) -> None:
        self.inner_fields: set[str] = set()
        self.plan_variables: set[str] = set()
        self.checked_variables: set[str] = set()
        self.inner_variables: set[str] = set()
        self.uses: Counter[str] = Counter()


class _Survey:
    """Walks a document that may be invalid, with its fragments spread, and stops at the first limit."""

    def __init__(self, tree: DocumentNode, max_depth: int, self_checking: Set[str]) -> None:
        self._definitions = [node for node in tree.definitions if isinstance(node, FragmentDefinitionNode)]
        self.fragments = {node.name.value: node for node in self._definitions}
        self._max_depth = max_depth
        self._self_checking = self_checking
        self._used: set[int] = set()
        self._notes = _Notes()
        self._selections = self._aliases = self._comparisons = self._values = 0

    def operation(self, node: OperationDefinitionNode) -> Operation:
        notes = self._notes = _Notes()
        root_fields = self._level([(node.selection_set, ())], 1, introspecting=False)
        return Operation(
            node,
            frozenset(root_fields),
            frozenset(notes.inner_fields),
            tuple(notes.plan_variables),
            notes.uses,
            tuple(notes.checked_variables | notes.plan_variables),
            tuple(notes.inner_variables),
        )

    def unused_fragments(self) -> None:
        """Validation will refuse these, but only after it has looked into them."""
        self._notes = _Notes()
        for node in self._definitions:
            if id(node) not in self._used:
                self._level([(node.selection_set, (node.name.value,))], 1, introspecting=False)

    def _level(self, merged: list[_Reached], depth: int, introspecting: bool) -> set[str]:
        """Surveys selection sets that merge into one, and gives the names of their fields."""
        if introspecting and depth > MAX_INTROSPECTION_DEPTH:
            raise too_large(MAX_INTROSPECTION_DEPTH, "levels of introspection", "Nest it less deeply.")
        if not introspecting and depth > (max_depth := min(self._max_depth, MAX_NESTING)):
            raise _too_deep(max_depth)
        by_key: defaultdict[str, list[tuple[FieldNode, tuple[str, ...]]]] = defaultdict(list)
        spread: set[str] = set()
        for field, trail in self._fields(merged, spread):
            self._note_field(field, inner=depth > 1)
            by_key[(field.alias or field.name).value].append((field, trail))
        # Validation compares each pair of fields that share a key, and each fragment with all beside it.
        self._comparisons += sum(len(same) * (len(same) - 1) // 2 for same in by_key.values())
        self._comparisons += len(spread) * (len(spread) + len(by_key)) // 2
        if self._comparisons > MAX_COMPARISONS:
            raise too_large(MAX_COMPARISONS, "pairs of fields or fragments to merge", "Repeat them less.")
        for same in by_key.values():
            if below := [(field.selection_set, trail) for field, trail in same if field.selection_set]:
                self._level(below, depth + 1, introspecting or same[0][0].name.value.startswith("__"))
        return {field.name.value for same in by_key.values() for field, _ in same}

    def _fields(
        self, merged: list[_Reached], spread: set[str]
    ) -> Iterator[tuple[FieldNode, tuple[str, ...]]]:
        pending = list(merged)
        while pending:
            selection_set, trail = pending.pop()
            for node in selection_set.selections:
                self._selections += 1
                if self._selections > MAX_SELECTIONS:
                    raise too_large(MAX_SELECTIONS, "fields and fragments")
                for directive in node.directives or ():
                    for argument in directive.arguments or ():
                        self._note_variable(argument.value)
                if isinstance(node, FieldNode):
                    yield node, trail
                elif isinstance(node, InlineFragmentNode):
                    pending.append((node.selection_set, trail))
                elif isinstance(node, FragmentSpreadNode):
                    pending.extend(self._spread(node.name.value, trail, spread))

    def _spread(self, name: str, trail: tuple[str, ...], spread: set[str]) -> Iterator[_Reached]:
        if name in trail:
            raise BadInput(f"Cannot spread fragment '{name}' within itself.")
        if len(trail) >= MAX_NESTING:
            raise too_large(MAX_NESTING, "fragments within one another", "Nest them less deeply.")
        if name not in spread:
            spread.add(name)
            if fragment := self.fragments.get(name):
                self._used.add(id(fragment))
                yield fragment.selection_set, (*trail, name)

    def _note_field(self, node: FieldNode, inner: bool) -> None:
        notes = self._notes
        if inner:
            notes.inner_fields.add(node.name.value)
        self._aliases += node.alias is not None
        if self._aliases > MAX_ALIASES:
            raise too_large(MAX_ALIASES, "aliases")
        for argument in node.arguments or ():
            if argument.name.value in SIZE_ARGUMENTS:
                self._note_variable(argument.value)
        values = [argument.value for argument in node.arguments or ()]
        while values:
            self._values = _count_values(self._values, 1)
            value = values.pop()
            if isinstance(value, VariableNode):
                notes.uses[value.name.value] += 1
                if inner:
                    notes.inner_variables.add(value.name.value)
                if inner or node.name.value not in self._self_checking:
                    notes.checked_variables.add(value.name.value)
            elif isinstance(value, ListValueNode):
                values += value.values or ()
            elif isinstance(value, ObjectValueNode):
                values += [member.value for member in value.fields or ()]

    def _note_variable(self, value: object) -> None:
        if isinstance(value, VariableNode):
            self._notes.plan_variables.add(value.name.value)
