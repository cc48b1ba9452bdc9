package model

import (
	"archive/zip"
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
)

// A carrier hides the counter of a write in the field "carried", from which a pipeline gets it back.
// What is stored is then an ordinary document, so every check of the model also checks the processors.
type carrier struct {
	hide       func(n int) any
	processors []object
}

func script(source string) object { return object{"script": object{"source": source}} }

var fromAttachment = []object{
	{"attachment": object{"field": "carried", "remove_binary": true}},
	{"grok": object{"field": "attachment.content", "patterns": []string{`\AThe counter is %{INT:n:int}\z`}}},
	{"remove": object{"field": "attachment"}},
}

var carriers = map[string]carrier{
	"grok": {
		func(n int) any { return fmt.Sprintf("10.0.0.7 é apples 9, %d,, end", n) },
		[]object{{"grok": object{"field": "carried", "patterns": []string{`^%{IP} \S [[:alpha:]]+ (?:\d*,)*? %{INT:n:int}(?:,?)+ end$`}}}},
	},
	"text": {inFile("The counter is %d\r\n"), fromAttachment},
	"html": {inFile("<html><head><style>p {}</style></head><body><p>The <b>counter</b> is &#x3%d;</p></body></html>"), fromAttachment},
	"rtf":  {inFile(`{\rtf1\ansi{\fonttbl{\f0 Times;}}The {\b counter} is %d\par}`), fromAttachment},
	"docx": {inWordFile, fromAttachment},
	"odt":  {inOpenDocument, fromAttachment},
	"pdf":  {inPDF, fromAttachment},
	"geoip": {
		func(n int) any { return fmt.Sprintf("192.0.%d.7", n) },
		[]object{
			{"geoip": object{"field": "carried", "target_field": "carried", "database_file": "GeoLite2-ASN.mmdb"}},
			script("ctx.n = ctx.carried.asn - 64500"),
		},
	},
	"registered_domain": {
		func(n int) any { return fmt.Sprintf("www.site9.site%d.co.uk", n) },
		[]object{
			{"registered_domain": object{"field": "carried", "target_field": "site"}},
			script("ctx.n = Integer.parseInt(ctx.remove('site').registered_domain.substring(4, 5))"),
		},
	},
	"network_direction": {
		func(n int) any {
			addresses := []string{"10.0.0.1", "192.0.2.1"}
			return object{"from": addresses[n/2], "to": addresses[n%2]}
		},
		[]object{
			{"network_direction": object{
				"source_ip": "carried.from", "destination_ip": "carried.to", "target_field": "carried.way",
				"internal_networks": []string{"private"},
			}},
			script("ctx.n = ['internal', 'outbound', 'inbound', 'external'].indexOf(ctx.carried.way)"),
		},
	},
	"community_id": {
		func(n int) any {
			return object{"from": "10.0.0.2", "to": "10.0.0.1", "port": n + 1, "service": 80, "by": "tcp", "flows": flowIDs()}
		},
		[]object{
			{"community_id": object{
				"source_ip": "carried.from", "source_port": "carried.port", "destination_ip": "carried.to",
				"destination_port": "carried.service", "transport": "carried.by", "target_field": "carried.flow",
			}},
			script("ctx.n = ctx.carried.flows.indexOf(ctx.carried.flow)"),
		},
	},
}

// flowIDs returns the Community ID of each value's flow: a hash of the seed, the lower end first, and the protocol.
func flowIDs() (ids []string) {
	for n := range byte(valueCount) {
		sum := sha1.Sum([]byte{0, 0, 10, 0, 0, 1, 10, 0, 0, 2, 6, 0, 0, 80, 0, n + 1})
		ids = append(ids, "1:"+base64.StdEncoding.EncodeToString(sum[:]))
	}
	return ids
}

func inFile(format string) func(int) any {
	return func(n int) any { return fmt.Appendf(nil, format, n) } // which JSON spells in Base64
}

func inWordFile(n int) any {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	part, _ := archive.Create("_rels/.rels") // A buffer takes every write.
	fmt.Fprint(part, `<Relationships><Relationship Target="word/document.xml" `+
		`Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>`)
	part, _ = archive.Create("word/document.xml")
	fmt.Fprintf(part, `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p>`+
		`<w:r><w:t xml:space="preserve">The counter </w:t></w:r><w:r><w:t>is %d</w:t></w:r></w:p></w:body></w:document>`, n)
	_ = archive.Close()
	return file.Bytes()
}

func inOpenDocument(n int) any {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	part, _ := archive.CreateHeader(&zip.FileHeader{Name: "mimetype"}) // A buffer takes every write.
	fmt.Fprint(part, "application/vnd.oasis.opendocument.text")
	part, _ = archive.Create("content.xml")
	fmt.Fprintf(part, `<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" `+
		`xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:text>`+
		`<text:p>The counter<text:s/>is %d</text:p></office:text></office:body></office:document-content>`, n)
	_ = archive.Close()
	return file.Bytes()
}

func inPDF(n int) any {
	content := fmt.Sprintf("BT /F 12 Tf (The counter is %d) Tj ET", n)
	return fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj <</Pages 2 0 R>> endobj\n2 0 obj <</Type /Pages /Kids [3 0 R]>> endobj\n"+
		"3 0 obj <</Type /Page /Contents 4 0 R /Resources <</Font <</F <</Subtype /Type1 /BaseFont /Helvetica>>>>>>>> endobj\n"+
		"4 0 obj <</Length %d>> stream\n%s\nendstream endobj\ntrailer <</Root 1 0 R>>\n", len(content), content)
}

// checkSimulation sends a carried counter to _ingest/_simulate, which must find it, and store nothing.
func (h *history) checkSimulation(ix *index) {
	name, n := pick(h, sortedKeys(carriers)), h.random.IntN(valueCount)
	doc := object{"_index": ix.name, "_id": pick(h, ids), "_source": object{"carrier": name, "carried": carriers[name].hide(n)}}
	h.must("POST", "/_ingest/_simulate?pipeline=carriers", object{"docs": []object{doc}}).Expect(200, "docs.0.doc._source.n", fmt.Sprint(n))
	h.checkGets(ix)
}

// putPipeline stores one pipeline with the processors of all carriers.
func (h *history) putPipeline() {
	var processors []object
	for _, name := range sortedKeys(carriers) {
		for _, processor := range carriers[name].processors {
			for kind, options := range processor {
				conditional := maps.Clone(options.(object))
				conditional["if"] = fmt.Sprintf("ctx.carrier == '%s'", name)
				processors = append(processors, object{kind: conditional})
			}
		}
	}
	processors = append(processors,
		object{"remove": object{"field": []string{"carrier", "carried"}, "ignore_missing": true}},
		object{"terminate": object{}}, object{"fail": object{"message": "the pipeline has gone on"}})
	h.must("PUT", "/_ingest/pipeline/carriers", object{"processors": processors})
}

// carry sends a write of a whole document through the pipeline.
func (h *history) carry(w *write, n int) {
	name := pick(h, sortedKeys(carriers))
	delete(w.body, counter)
	w.body["carrier"], w.body["carried"] = name, carriers[name].hide(n)
	w.options["pipeline"] = "carriers"
}

// writeAddressDatabase gives the network 192.0.n.0/24 the autonomous system 64500+n.
func (h *history) writeAddressDatabase() {
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "GeoLite2-ASN", IncludeReservedNetworks: true})
	for n := 0; n < valueCount && err == nil; n++ {
		network := &net.IPNet{IP: net.IP{192, 0, byte(n), 0}, Mask: net.CIDRMask(24, 32)}
		err = tree.Insert(network, mmdbtype.Map{"autonomous_system_number": mmdbtype.Uint32(64500 + n)})
	}
	var file bytes.Buffer
	if err == nil {
		_, err = tree.WriteTo(&file)
	}
	if err != nil {
		h.Fatal(err)
	}
	h.writeConfigFile("ingest-geoip/GeoLite2-ASN.mmdb", file.Bytes())
}

func (h *history) writeConfigFile(name string, data []byte) {
	path := filepath.Join(h.config, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		h.Fatal(err)
	}
}
