/** What a view shows, for handing to the page's or a test's own code. */
declare function unwrapped(view: object): unknown;
