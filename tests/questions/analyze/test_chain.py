"""The longest chain, against a search of every cycle."""

import random
from fractions import Fraction

from mddb.questions.analyze.bounds import Edge, longest_chain


def every_cycle(edges, path):
    for edge in edges:
        if edge.producer == path[-1].consumer:
            if edge.consumer == path[0].producer:
                yield [*path, edge]
            elif edge.consumer not in [each.consumer for each in path]:
                yield from every_cycle(edges, [*path, edge])


def cycles_of(edges):
    return Fraction(sum(edge.latency for edge in edges), sum(edge.distance for edge in edges))


def test_a_chain_may_span_several_iterations():
    swap = [Edge(2, 0, 3, 1, "a"), Edge(0, 2, 0, 1, "b")]
    assert longest_chain(swap).cycles == Fraction(3, 2)


def test_random_bodies():
    chance = random.Random(0)
    for _ in range(300):
        count = chance.randint(1, 6)
        edges = [
            Edge(producer, consumer, chance.randrange(9), distance, "r")
            for consumer in range(count)
            for producer in chance.sample(range(count), min(count, chance.randrange(3)))
            for distance in [chance.choice([0, 0, 1, 7]) + (producer >= consumer)]
        ]
        cycles = [[edge] for edge in edges if edge.producer == edge.consumer]
        onward = [edge for edge in edges if edge.producer != edge.consumer]
        cycles += (cycle for edge in onward for cycle in every_cycle(onward, [edge]))
        chain = longest_chain(edges)
        assert chain.cycles == max(map(cycles_of, cycles), default=0)
        assert not chain.edges or cycles_of(chain.edges) == chain.cycles


def test_a_chain_through_memory_may_span_thousands_of_iterations():
    count = 20_000
    edges = [Edge((consumer + 1) % count, consumer, 3, 2, None) for consumer in range(count)]
    chain = longest_chain(edges)
    assert (chain.cycles, len(chain.edges)) == (Fraction(3, 2), count)
