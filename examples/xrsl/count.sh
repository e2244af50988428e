#!/bin/sh
wc -w < "$1" > count.txt
echo "Counted the $LABEL text"
