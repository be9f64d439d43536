# Writes out the whole programs in Markdown pages, each as PAGE-LINE.c, .cpp or .f90, and lists them.
# A block marked `text` that is the next after a program is what it prints, and goes to NAME.out.

FNR == 1 {
    page = FILENAME
    sub(/.*\//, "", page)
    sub(/\.md$/, "", page)
    inside = 0
    program = ""
}

/^```/ && !inside {
    inside = 1
    language = substr($0, 4)
    first = FNR + 1
    body = ""
    next
}

/^```/ {
    inside = 0
    if (language == "text" && program != "")
        printf "%s", body >(program ".out")
    if (language != "sh")
        program = ""
    if (language ~ /^(c|cpp)$/ && body ~ /int main\(/)
        program = page "-" first "." language
    if (language == "fortran" && body ~ /(^|\n)end program/)
        program = page "-" first ".f90"
    if (program != "" && language != "sh") {
        printf "%s", body >program
        print program
    }
    next
}

inside { body = body $0 "\n" }

!inside && /^#/ { program = "" }
