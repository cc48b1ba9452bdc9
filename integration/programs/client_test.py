"""Usage: python client_test.py URL. Uses the official client and its DSL as an application would."""

import sys
from datetime import datetime

from elasticsearch import VERSION, ConflictError, Elasticsearch, NotFoundError, helpers
from elasticsearch.dsl import Date, Document, FacetedSearch, InnerDoc, Integer, Keyword, Nested, Q, TermsFacet, Text, analyzer, connections

PREFIX = f"python{VERSION[0]}"
es = Elasticsearch(sys.argv[1], http_compress=True, sniff_on_start=True)
connections.add_connection("default", es)


def equal(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def raises(error, call):
    try:
        call()
    except error:
        return
    raise AssertionError(f"no {error.__name__}")


def check_helpers():
    index = f"{PREFIX}-events"
    equal(len(es.transport.node_pool.all()), 3)
    es.indices.create(index=index, settings={"number_of_shards": 3})
    equal(helpers.bulk(es, ({"_index": index, "_id": n, "n": n} for n in range(500)), chunk_size=120, refresh=True), (500, []))
    equal(sorted(hit["_source"]["n"] for hit in helpers.scan(es, index=index, size=70)), list(range(500)))
    equal(helpers.reindex(es, index, f"{index}-copy", query={"query": {"range": {"n": {"lt": 100}}}})[0], 100)
    es.indices.refresh(index=f"{index}-copy")
    equal(es.search(index=f"{index}-copy", size=0, aggs={"sum": {"sum": {"field": "n"}}})["aggregations"]["sum"]["value"], 4950)
    raises(NotFoundError, lambda: es.get(index=index, id="absent"))
    raises(ConflictError, lambda: es.create(index=index, id="1", document={}))

    es.snapshot.create_repository(name=PREFIX, repository={"type": "fs", "settings": {"location": PREFIX}})
    equal(es.snapshot.create(repository=PREFIX, snapshot="s", indices=index, wait_for_completion=True)["snapshot"]["state"], "SUCCESS")
    es.indices.delete(index=index)
    es.snapshot.restore(repository=PREFIX, snapshot="s", wait_for_completion=True)
    equal(es.count(index=index)["count"], 500)


class Comment(InnerDoc):
    author = Keyword()
    stars = Integer()


class Post(Document):
    title = Text(analyzer=analyzer("plain", tokenizer="standard", filter=["lowercase", "snowball"], char_filter=["html_strip"]))
    tags = Keyword(multi=True)
    published = Date()
    views = Integer()
    comments = Nested(Comment)

    class Index:
        name = f"{PREFIX}-posts"
        settings = {"number_of_shards": 2}


class PostSearch(FacetedSearch):
    index = Post.Index.name
    doc_types = [Post]
    fields = ["title"]
    facets = {"tags": TermsFacet(field="tags")}


def check_dsl():
    Post.init()
    Post.init()  # which now compares the settings, and merges the mapping
    for n in range(30):
        title = "<b>Running</b> fast" if n % 3 == 0 else "Walking"
        comments = [Comment(author="ann", stars=n % 5), Comment(author="bob", stars=4)]
        Post(meta={"id": n}, title=title, tags=["all", f"t{n % 2}"], published=datetime(2026, 1, 1 + n), views=n, comments=comments).save()
    post, stale = Post.get(id=3), Post.get(id=3)
    equal(post.published, datetime(2026, 1, 4))
    post.update(script="ctx._source.views += params.by", by=100, refresh=True)
    equal(Post.get(id=3).views, 103)
    raises(ConflictError, stale.save)
    Post._index.refresh()

    search = Post.search().query("match", title="runs").sort("-views")[:2]
    search.aggs.bucket("months", "date_histogram", field="published", calendar_interval="month").metric("views", "sum", field="views")
    response = search.execute()
    equal(([hit.meta.id for hit in response], response.hits.total.value), (["3", "27"], 10))
    equal([(b.key, b.views.value) for b in response.aggregations.months.buckets], [(datetime(2026, 1, 1), 235)])
    equal(Post.search().query("nested", path="comments", query=Q("term", comments__author="ann") & Q("term", comments__stars=4)).count(), 6)
    equal(sorted(int(hit.meta.id) for hit in Post.search().extra(size=7).iterate()), list(range(30)))
    faceted = PostSearch("walk", {"tags": "t1"}).execute()
    equal((faceted.hits.total.value, list(faceted.facets.tags)), (10, [("all", 20, False), ("t0", 10, False), ("t1", 10, True)]))


check_helpers()
check_dsl()
print("passed")
