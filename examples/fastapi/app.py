"""A service that answers from a graph in its own process, which the sidecar keeps up to date."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import graphsink
from fastapi import FastAPI, HTTPException

graph = graphsink.Graph()


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with graphsink.Server(graph, name="shop"):
        yield


app = FastAPI(lifespan=lifespan)


@app.get("/products")
def products() -> dict[str, graphsink.Properties]:
    return {product.id: product.properties for product in graph.nodes("Product")}


@app.get("/carts/{name}")
def cart(name: str) -> dict[str, object]:
    node = graph.node(f"cart:{name}")
    if node is None:
        raise HTTPException(404, f"there is no cart {name}")
    contents = graph.neighbors(node.id, direction="out", types=["CONTAINS"])
    return {**node.properties, "contents": {line.to_id: line.properties for line in contents.edges}}
