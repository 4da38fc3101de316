# The perl benchmark: regular expressions, hashes, calls and sorting over a text.
use strict;
use warnings;

sub stem {
    my ($word) = @_;
    $word =~ s/[aeiou]+$//;
    return ucfirst $word;
}

my (%count, $doubles);
while (my $line = <STDIN>) {
    $count{ stem($_) }++ for split ' ', $line;
    $doubles++ while $line =~ /([a-z])\1/g;
}
my @ranked = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
print "$_ $count{$_}\n" for @ranked[0 .. 99];
print "$doubles\n";
