from hashlib import sha256

from arena.ledger import merkle
from tests.support.reference import reference


def tree_of(leaves):
    nodes = {}

    def subtrees(height, index):
        return nodes[height, index]

    for size, leaf in enumerate(leaves):
        nodes.update({(h, i): node for h, i, node in merkle.appended(subtrees, size, leaf)})
    return subtrees


def naive_root(leaves):
    if len(leaves) == 1:
        return sha256(b"\0" + leaves[0]).digest()
    split = max(2**k for k in range(10) if 2**k < len(leaves))
    return sha256(b"\1" + naive_root(leaves[:split]) + naive_root(leaves[split:])).digest()


def test_the_rfc_6962_vectors():
    vectors = reference("vectors/merkle_rfc6962.json")
    leaves = [bytes.fromhex(leaf) for leaf in vectors["leaves"]]
    tree = tree_of(leaves)
    assert [merkle.root(tree, size).hex() for size in range(9)] == vectors["roots_by_size"]
    assert len(vectors["inclusion"]) == len(vectors["consistency"]) == 5
    for case in vectors["inclusion"]:
        index, size = case["index"], case["size"]
        proof = merkle.inclusion_proof(tree, index, size)
        assert [node.hex() for node in proof] == case["proof"]
        assert merkle.proven_roots(leaves[index], index, size, proof)[size].hex() == case["root"]
    for case in vectors["consistency"]:
        old, new = case["size1"], case["size2"]
        proof = merkle.consistency_proof(tree, old, new)
        roots = bytes.fromhex(case["root1"]), bytes.fromhex(case["root2"])
        assert [node.hex() for node in proof] == case["proof"]
        assert merkle.is_consistent(old, roots[0], new, roots[1], proof)


def test_every_proof_in_small_trees_holds_and_no_spoiled_one_does():
    leaves = [bytes([n]) for n in range(20)]
    tree, roots = tree_of(leaves), {n: naive_root(leaves[:n]) for n in range(1, 21)}
    for size in roots:
        for index in range(size):
            path, old = merkle.inclusion_proof(tree, index, size), index + 1
            proven = merkle.proven_roots(leaves[index], index, size, path)
            assert proven == {old: roots[old], size: roots[size]}
            for other in set(range(size + 2)) - {index}:
                assert (
                    merkle.proven_roots(leaves[index], other, size, path).get(size) != roots[size]
                )

            proof = merkle.consistency_proof(tree, old, size)
            assert merkle.is_consistent(old, roots[old], size, roots[size], proof)
            assert not merkle.is_consistent(old, bytes(32), size, roots[size], proof)
            assert not merkle.is_consistent(old, roots[old], size, bytes(32), proof)
            assert not merkle.is_consistent(old, roots[old], size, roots[size], [*proof, bytes(32)])
