// Usage: node client_test.cjs PACKAGE URL. Uses the official client as an application would.
const assert = require('node:assert/strict')
const [name, node] = process.argv.slice(2)
const { Client, errors } = require(name)

const count = 500
const books = Array.from({ length: count }, (_, n) => ({ n, shelf: `s${n % 5}`, title: n % 2 ? 'odd tale' : 'even story' }))

async function write(client, index) {
  await client.indices.create({ index, settings: { number_of_shards: 3 }, mappings: { properties: { shelf: { type: 'keyword' } } } })
  assert.equal(await client.indices.exists({ index }), true)
  const dropped = []
  const stats = await client.helpers.bulk({
    datasource: [...books, { n: 'not a number' }], flushBytes: 4000, concurrency: 1, refreshOnCompletion: index,
    onDocument: (book) => ({ index: { _index: index, _id: String(book.n) } }),
    onDrop: (item) => dropped.push([item.status, item.error.type]),
  })
  assert.deepEqual([stats.successful, dropped], [count, [[400, 'document_parsing_exception']]])

  const { _seq_no, _primary_term, _source } = await client.get({ index, id: '7' })
  assert.deepEqual(_source, books[7])
  const update = { index, id: '7', doc: { read: true }, if_seq_no: _seq_no, if_primary_term: _primary_term, refresh: 'wait_for' }
  assert.equal((await client.update(update)).result, 'updated')
  await assert.rejects(client.update(update), (e) => e instanceof errors.ResponseError && e.statusCode === 409)
  assert.equal(await client.exists({ index, id: 'a/b c' }), false)
}

async function read(client, index) {
  const found = await client.search({
    index, query: { match: { title: 'tale' } }, sort: [{ n: 'desc' }], size: 2, highlight: { fields: { title: {} } },
    aggs: { shelves: { terms: { field: 'shelf' }, aggs: { top: { max: { field: 'n' } } } } },
  })
  assert.deepEqual(found.hits.total, { value: count / 2, relation: 'eq' })
  assert.deepEqual(found.hits.hits.map((hit) => [hit._id, hit.highlight.title[0]]), [['499', 'odd <em>tale</em>'], ['497', 'odd <em>tale</em>']])
  assert.deepEqual(found.aggregations.shelves.buckets[0], { key: 's0', doc_count: 50, top: { value: 495 } })

  const scrolled = []
  for await (const book of client.helpers.scrollDocuments({ index, size: 64, sort: ['n'], query: { match_all: {} } })) scrolled.push(book.n)
  assert.deepEqual(scrolled, books.map((book) => book.n))

  const batch = client.helpers.msearch()
  const [one, missing] = await Promise.allSettled([batch.search({ index }, { query: { term: { n: 3 } } }), batch.search({ index: 'absent' }, {})])
  batch.stop()
  assert.deepEqual([one.value.documents, missing.reason.statusCode], [[books[3]], 404])

  const { id } = await client.openPointInTime({ index, keep_alive: '1m' })
  assert.equal((await client.deleteByQuery({ index, query: { term: { shelf: 's1' } }, refresh: true })).deleted, 100)
  assert.equal((await client.search({ pit: { id }, size: 0 })).hits.total.value, count)
  assert.equal((await client.closePointInTime({ id })).succeeded, true)
  assert.deepEqual(await client.cat.indices({ index, format: 'json', h: 'docs.count' }), [{ 'docs.count': '400' }])
}

async function main() {
  const client = new Client({ node, compression: true, sniffOnStart: true })
  await new Promise((resolve, reject) => client.diagnostic.once('sniff', (error) => (error ? reject(error) : resolve())))
  assert.equal(client.connectionPool.size, 3)
  await write(client, `node-${name}`)
  await read(client, `node-${name}`)
  await client.close()
  console.log('passed')
}

main()
