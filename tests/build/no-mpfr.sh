#!/bin/sh
# Stands in for the conformance suite in a build without MPFR, so that its absence shows.
echo '1..0 # SKIP NO RESULT WAS CHECKED AGAINST MPFR: install libmpfr-dev and configure again'
