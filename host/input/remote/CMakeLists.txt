target_sources(headcount_objects PRIVATE http.c libcurl.c object.c remote.c s3.c s3_listing.c s3_object.c
                                         s3_page.c storage.c stream.c
                                         transfer.c url.c aws/credentials.c aws/profile.c aws/signature.c)
hc_use_packages(expat)
hc_open_at_run_time(crypto)

# Only its headers: the library itself is opened at run time.
pkg_check_modules(libcurl REQUIRED libcurl>=7.78)
target_include_directories(headcount_objects SYSTEM PUBLIC ${libcurl_INCLUDE_DIRS})
