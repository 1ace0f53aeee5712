// A workload for cmark: renders a text as HTML and as wrapped Markdown, in pages of 4 KB.
#include <cmark.h>
#include <stdio.h>
#include <stdlib.h>

static void print_and_free(char* text) {
  fputs(text, stdout);
  free(text);
}

int main(int argc, char** argv) {
  FILE* text = fopen(argv[1], "r");
  char page[4096];
  for (size_t size; (size = fread(page, 1, sizeof page, text)) > 0;) {
    cmark_node* document =
        cmark_parse_document(page, size, CMARK_OPT_SMART | CMARK_OPT_VALIDATE_UTF8);
    print_and_free(cmark_render_html(document, CMARK_OPT_DEFAULT));
    print_and_free(cmark_render_commonmark(document, CMARK_OPT_DEFAULT, 72));
    cmark_node_free(document);
  }
}
