# What the plots in the docs share: the page, its text, and colours that all readers tell apart.

function svg_begin(width, height, title) {
    split("#56b4e9 #e69f00 #009e73 #cc79a7 #000000", colour, " ")
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"", width, height
    print " font-family=\"sans-serif\" font-size=\"13\">"
    printf "<rect width=\"%d\" height=\"%d\" fill=\"white\"/>\n", width, height
    text(width / 2, 18, "middle", title)
}

function svg_end() { print "</svg>" }

function text(a, b, anchor, words, style) {
    printf "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"%s\"%s>%s</text>\n", a, b, anchor, style, words
}

function panel_title(a, b, words) { text(a, b, "start", words, " font-weight=\"bold\"") }

function grid_line(a, b, width, label) {
    printf "<path d=\"M%d %dh%d\" stroke=\"#ddd\"/>\n", a, b, width
    text(a - 6, b + 4, "end", label)
}

function pen_of(number) {
    return sprintf("fill=\"none\" stroke=\"%s\" stroke-linejoin=\"round\"", colour[number])
}

# An entry of the legend.
function key(a, b, pen, words, style) {
    printf "<path d=\"M%d %dh20\" %s stroke-width=\"3\"/>\n", a, b, pen
    text(a + 28, b + 4, "start", words, style)
}
