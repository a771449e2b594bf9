"""Turns the events of shopping carts into graph deltas. A record's subject is its cart."""

import graphsink
from graphsink import Record, Rejected, Result, deltas, ignore, produce

# A cart's id is never used again, so its deletion beats every event.
FINAL_VERSION = 2**63 - 1


def cart_of(record: Record) -> str:
    if not record.subject:
        raise Rejected("the record has no key, so it names no cart")
    return f"cart:{record.subject}"


def on_event(record: Record) -> Result:
    cart = cart_of(record)
    # A cart numbers its events, so a late or repeated one gives deltas that are stale.
    match record.json():
        case {"type": "CartOpened", "sequence": int(version), "customer": str(name)}:
            customer = f"customer:{name}"
            return produce(
                deltas.node(cart, version, ["Cart"], {"checkedOut": False}),
                deltas.node(customer, 0, ["Customer"]),
                deltas.edge(f"owns:{cart}", version, "OWNS", customer, cart),
            )
        case {"type": "QuantitySet", "sequence": int(version), "sku": str(sku), "to": int(count)}:
            return set_quantity(cart, version, sku, count)
        case {"type": "CheckedOut", "sequence": int(version)}:
            return produce(deltas.node(cart, version, ["Cart"], {"checkedOut": True}))
        case {"type": "CartOpened" | "QuantitySet" | "CheckedOut" as kind}:
            raise Rejected(f"a field of this {kind} is missing or has the wrong type")
        case {"type": str()}:
            return ignore()
    raise Rejected("the event has no type")


def set_quantity(cart: str, version: int, sku: str, quantity: int) -> Result:
    if quantity < 0:
        raise Rejected("the quantity is negative")
    product = f"product:{sku}"
    # The length keeps two pairs of cart and product from ever giving one id.
    line = f"line:{len(cart)}:{cart}:{sku}"
    return produce(
        deltas.node(product, 0, ["Product"]),
        deltas.edge(line, version, "CONTAINS", cart, product, {"quantity": quantity})
        if quantity
        else deltas.edge_tombstone(line, version, "CONTAINS", cart, product),
    )


def on_delete(record: Record) -> Result:
    return produce(deltas.node_tombstone(cart_of(record), FINAL_VERSION))


consumer = graphsink.Consumer(on_event, on_delete=on_delete)

if __name__ == "__main__":
    graphsink.serve(consumer)
