# The image of the long-running task and of the OCR and redaction functions. The
# template chooses the program. The context is the folder that `make image-programs`
# fills, so nothing else in a checkout, evidence included, reaches the builder.
FROM debian:bookworm-slim

# Tesseract's codes, separated by commas. English is always there.
ARG LANGUAGES=eng

# LibreOffice draws nothing for a character that no font has. Liberation, Carlito and
# Caladea have the widths of Office's fonts, so pages break where their author's did.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates \
        libreoffice-writer libreoffice-calc libreoffice-impress libreoffice-draw \
        fonts-liberation fonts-crosextra-carlito fonts-crosextra-caladea \
        fonts-dejavu-core fonts-noto-core fonts-noto-cjk \
        tesseract-ocr tesseract-ocr-osd \
        $(echo "$LANGUAGES" | tr ',_' '\n-' | sed 's/^/tesseract-ocr-/') \
    && rm -rf /var/lib/apt/lists/* \
    && tesseract --list-langs \
    && soffice --version

COPY --chmod=755 longtask ocr redact /opt/custody/
# Those of the Go modules and of PDFium. Debian's packages have theirs under /usr/share/doc.
COPY --chmod=755 licenses /opt/custody/licenses

# In Lambda only /tmp can be written to.
ENV HOME=/tmp
USER nobody
ENTRYPOINT ["/opt/custody/longtask"]
