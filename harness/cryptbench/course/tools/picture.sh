#!/bin/sh
# A picture is 32 by 8 pixels, and a pixel is 16 bytes: one block of AES.

draw() {
    awk -v digits="$1" 'BEGIN {
        font[1] = "###  #  ### ### # # ### ### ### ### ###"
        font[2] = "# # ##    #   # # # #   #     # # # # #"
        font[3] = "# #  #  ### ### ### ### ###   # ### ###"
        font[4] = "# #  #  #     #   #   # # #   # # #   #"
        font[5] = "### ### ### ###   # ### ###   # ### ###"
        for (row = 0; row < 8; row++) for (column = 0; column < 32; column++) {
            digit = substr(digits, int(column / 4) + 1, 1)
            is_ink = digit != "" && substr(font[row], digit * 4 + column % 4 + 1, 1) == "#"
            printf "%s", is_ink ? "################" : "................"
        }
    }'
}

# It knows nothing but which blocks are equal: the commonest is paper, and a unique one is noise.
show() {
    od -An -v -tx1 -w16 -N4096 "$@" | awk '
        { block[NR] = $0; if (++count[$0] > count[paper]) paper = $0 }
        END {
            for (n = 1; n <= NR; n++) {
                b = block[n]
                printf "%s", count[b] == 1 ? substr(b, 2, 2) : b == paper ? "  " : "##"
                if (n % 32 == 0) print ""
            }
        }'
}

case $1 in
draw) draw "$2" ;;
show) shift && show "$@" ;;
*)
    echo "Usage: picture draw DIGITS >FILE, or picture show FILE" >&2
    exit 2
    ;;
esac
