def wikilinked(memory, id):
    return [link["target_memory_id"] for link in memory.get(id)["links"] if link["relation"] == "links_to"]


def test_a_wikilink_ends_when_its_target_is_renamed(memory, remember):
    target, source = remember("Keep two replicas", title="Old"), remember("See [[Old]]")
    assert wikilinked(memory, source) == [target]
    memory.update(target, title="New")
    assert wikilinked(memory, source) == []


def test_a_wikilink_appears_when_its_target_is_restored(memory, remember):
    target = remember("Keep two replicas", title="Back")
    memory.forget(target)
    source = remember("See [[Back]]")
    memory.restore(target)
    assert wikilinked(memory, source) == [target]


def test_a_name_that_others_knew_only_by_its_alias_is_erased_with_its_memory(memory, remember):
    holder = remember("The caterer is Zorblax")
    named = [{"name": "Zorblax", "type": "organization", "aliases": ["bigbird"]}]
    memory.call("memory_extract_entities", memory_id=holder, entities=named)
    remember("Ask bigbird about lunch")
    assert memory.call("memory_graph", entity="bigbird")["entities"][0]["mention_count"] == 2
    memory.forget(holder, hard=True)
    assert memory.call("memory_graph")["entities"] == []
