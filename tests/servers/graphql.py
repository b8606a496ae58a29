"""Runs a GraphQL document over plain data, for stand-ins that have no schema at hand.

An object is a dict. A field that takes arguments is a function of `info` and those, as graphql-core calls it.
"""

from graphql import InlineFragmentNode, Undefined, parse, value_from_ast_untyped


def execute(query, variables, root):
    return _select(parse(query).definitions[0], root, variables)


def cost(query, variables):
    """Return a point for each object, times the size that each list around it asks for."""

    def of(node):
        if not node.selection_set:
            return 0
        inside = sum(map(of, node.selection_set.selections))
        if isinstance(node, InlineFragmentNode) or node.kind == "operation_definition":
            return inside
        given = _arguments(node, variables)
        if "first" in given:
            return 2 + given["first"] * inside
        return 0 if node.name.value == "pageInfo" else (1 + inside) * len(given.get("ids", [None]))

    return of(parse(query).definitions[0])


def _arguments(field, variables):
    given = {each.name.value: value_from_ast_untyped(each.value, variables) for each in field.arguments or ()}
    return {name: value for name, value in given.items() if value is not Undefined}


def _select(node, value, variables):
    if value is None or not node.selection_set:
        return value
    if isinstance(value, list):
        return [_select(node, each, variables) for each in value]
    selected = {}
    for field in node.selection_set.selections:
        if isinstance(field, InlineFragmentNode):
            is_its_type = value["__typename"] == field.type_condition.name.value
            selected |= _select(field, value, variables) if is_its_type else {}
        else:
            found = value[field.name.value]
            found = found(None, **_arguments(field, variables)) if callable(found) else found
            selected[(field.alias or field.name).value] = _select(field, found, variables)
    return selected
