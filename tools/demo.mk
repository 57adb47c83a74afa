DEMO := .local/demo

.PHONY: demo

# It needs no outside program: PDFs and mail are drawn by Custody itself.
demo: build
	rm -rf $(DEMO)
	go run ./tools/demo $(DEMO)
	bin/custody run $(DEMO)/collection --matter $(DEMO)/matter --hashlist $(DEMO)/SHA256SUMS --passwords $(DEMO)/passwords.txt
	bin/custody key --matter $(DEMO)/matter >$(DEMO)/matter.key
	bin/custody export --matter $(DEMO)/matter --out $(DEMO)/export
	bin/custody verify $(DEMO)/export --key $(DEMO)/matter.key
	bin/custody prove --matter $(DEMO)/matter --out $(DEMO)/receipt
	bin/custody deliver --matter $(DEMO)/matter --out $(DEMO)/review
	bin/custody produce --matter $(DEMO)/matter --list $(DEMO)/production-list.csv --prefix MARSH --out $(DEMO)/production
	@echo
	@echo 'The other side has only the key, the receipt and the production:'
	bin/custody verify $(DEMO)/production --key $(DEMO)/matter.key --since $(DEMO)/receipt --out $(DEMO)/statement.html
